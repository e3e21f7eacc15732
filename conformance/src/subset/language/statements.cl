int classify(int x) {
    int result = 0;
    switch (x) {
    case 0: result += 1;
    case 1: result += 10; break;
    default: result += 100;
    case 4:
        if (result) {
        case 5: result += 1000;
        }
        break;
    case 6: return -1;
    }
    return result;
}

int halvings(int x) {
    int count = 0;
again:
    if (x <= 1) return count;
    x /= 2;
    count++;
    goto again;
}

int first_divisor(int x) {
    for (int d = 2;; d++) {
        if (d * d > x) return x;
        if (x % d) continue;
        return d;
    }
}

constant int classes[] = {11, 10, 1100, 1100, 0, 1000, -1, 1100};

TEST {
    CHECK(classify(id % 8) == classes[id % 8]);
    CHECK(halvings(id + 1) == 31 - clz(id + 1));
    CHECK((id + 2) % first_divisor(id + 2) == 0 && first_divisor(49 * one) == 7);

    int sum = 0, i = 0;
    do {
        if (i & 1) continue;
        for (int i = 0; i < 10; i++) {
            if (i == 2) break;
            sum++;
        }
    } while (++i < id);
    CHECK(i == max(id, 1) && sum == (i + 1) / 2 * 2);

    while (one)
        for (i = 0;; i++)
            if (i == id) goto found;
    i = -1;
found:
    CHECK(i == id);
}
