typedef struct __attribute__((packed)) { char tag; int value; } Packed;
typedef struct { char tag __attribute__((aligned(32))); } Aligned;

TEST {
    CHECK(sizeof(Packed) == 5 && sizeof(Aligned) == 32);
    CHECK(((Packed){1, id}).value == id);
    Packed packed[2] = {{0, 0}, {1, 0x01020304}};
    CHECK(packed[one].value == 0x01020304);
}
