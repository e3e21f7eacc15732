// Many of the language's forms, close together.
#define JOIN(a, b) a##b
#define TEXT(...) #__VA_ARGS__
#if defined(JOIN) && (3 << 2) % 5 == 2
#define COUNT 4
#elif __has_include("header.h")
#error unreachable
#endif
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

enum Side { LEFT = -1, RIGHT = COUNT };
typedef struct __attribute__((packed)) { char tag; union { float value; uint bits; }; short rest[COUNT - 1]; } Item;
typedef float Pair __attribute__((ext_vector_type(2)));
constant Item items[] = {{1, {2.5f}}, [2] = {.rest = {[1] = 7}}};
constant char name[] = TEXT(a + b) "\x41\n";
constant short *constant second = &items[2].rest[1];
constant int4 steps = (int4)(1, (int2)(2), sizeof(Item));

static Item JOIN(sw, ap)(Item item, private int *count) { item.bits = rotate(item.bits, 8u); ++*count; return item; }
__attribute__((overloadable)) int twice(int x) { return 2 * x; }
__attribute__((overloadable)) Pair twice(Pair x) { return x.yx + x; }

kernel void forms(global Item *out, constant float4 *in, Item given, long n)
{
    int count = 0, table[2][COUNT] __attribute__((aligned(64))) = {{1}, {2, 3}};
    size_t i = get_global_id(0);
    half small = in[i].w;
    for (char c = 0; c < n; c += 2) {
        switch (table[c & 1][i % COUNT]) {
        case LEFT: continue;
        case RIGHT: goto done;
        default: given = swap(given, &count);
        }
    }
    given.value = count > *second ? twice(in[i].lo).y : dot(in[i], convert_float4(steps < twice(count))) + small;
done:
    out[i] = i & 1 ? given : items[name[i & 3] & 1];
}
