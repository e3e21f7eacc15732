int classify(int n) {
    switch (n % 4) {
    case 0:
        return 10;
    case 1:
    case 2:
        return 20;
    }
    return n > 50 && n % 8 == 3 ? 1 : 2;
}

int never(int n) {
    return n;
}

kernel void k(global int *data, int count) {
    int id = get_global_id(0);
    if (id >= 100)
        return;
    int sum = 0;
    for (int i = 0; i < id % 3; i++)
        sum += classify(id);
    data[id] = sum;
}
