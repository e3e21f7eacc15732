kernel void k(global int *data, int count) {
    int id = get_global_id(0);
    float sum = id;
    for (int i = 0; i < 300; i++)
        sum = tan(sum) + lgamma(sum);
    data[id] = sum > 0;
}
