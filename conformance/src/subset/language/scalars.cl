enum Colour { RED, GREEN = 5, BLUE };

TEST {
    // "Built-in Scalar Data Types": integers have fixed sizes
    CHECK(sizeof(char) == 1 && sizeof(short) == 2 && sizeof(int) == 4 && sizeof(long) == 8);
    CHECK(sizeof(2147483648) == 8 && sizeof(0x80000000) == 4 && 010 == 8 && '\x41' == 'A' && BLUE == 6);

    // "Usual Arithmetic Conversions": scalars are promoted and converted as in C99
    uchar small = 200 * one;
    CHECK(small + small == 400 && (uchar)(small + small) == 144 && (char)small == -56 && ~small == -201);
    CHECK(!(-one < 1u) && -one < 1L && (long)-one == -1L && (long)(uint)-one == 4294967295L);
    small += 100;
    small >>= one;
    CHECK(small == 22);
    bool truth = 256 * one, fraction = 0.25f * one;
    CHECK(truth == 1 && fraction == 1);

    CHECK(-7 * one / 2 == -3 && -7 * one % 2 == -1 && (id - 32) / 4 * 4 + (id - 32) % 4 == id - 32);
    // "Shift Operators": a count is taken modulo the width, and a negative value shifts in ones
    CHECK(one << 33 * one == 2 && 1L << 33 * one == 0x200000000L && -8 * one >> 1 == -4 && (uint)-one >> 31 == 1);
    // "Conversions and Type Casting": a cast rounds towards zero for an integer, and to nearest for a float
    CHECK((int)(-2.9f * one) == -2 && (float)(16777217 * one) == 16777216.0f && (ulong)(0x1p63f * one) == 1UL << 63);

    float nan = NAN * one, zero = 0.0f * one;
    CHECK(nan != nan && !(nan < 1) && !(nan >= 1) && -zero == zero && signbit(-zero));

    int order = 0;
    CHECK((one || order++) && !(!one && order++) && order == 0);
    CHECK((order++, order++, order) == 2 && sizeof(order++) == 4 && order-- == 2 && --order == 0);
    CHECK((id & 1 ? 1 : 2.5f) == (id % 2 ? 1.0f : 2.5f));
}
