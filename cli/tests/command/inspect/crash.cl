int fetch(global int *data, size_t index) {
    return data[index];
}

kernel void k(global int *data, int count) {
    size_t id = get_global_id(0);
    data[id] += fetch(data[id] == 5 ? 0 : data, id);
}
