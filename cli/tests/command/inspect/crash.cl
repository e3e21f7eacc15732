void clear(global int *data, size_t index) {
    data[index] = 0;
}

kernel void k(global int *data, int count) {
    size_t id = get_global_id(0);
    clear(data[id] == 5 ? 0 : data, id);
}
