// Each access is correct, and a whole vector at its place would pass the buffer's end.
kernel void k(global int *data, int count) {
    int id = get_global_id(0);
    if (id % 2 || id >= count)
        return;
    int sum = data[id];
    if (id + 1 < count)
        sum += data[id + 1] + data[data[id + 1] | 1];
    if (id + 7 < count)
        sum += data[id + 7] + data[(id / 2 + count / 2) | 1];
    if (4 * id + 3 < count)
        sum += data[4 * id + 3];
    if (4 * id + 7 < 4 * count)
        sum += ((global uchar *)data)[4 * id + 4] + ((global ushort *)data)[2 * id + 2];
    data[id] = sum;
}
