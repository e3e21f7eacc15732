int fetch(global int *data, long index) {
    return data[index];
}

kernel void k(global int *data, int count) {
    size_t id = get_global_id(0);
    data[id] += fetch(data, (long)(id == 5) << 46);
}
