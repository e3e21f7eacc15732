#define TEXT(x) #x
#define EXPANDED(x) TEXT(x)
#define JOIN(a, b) a##b
#define APPLY(f, x) f(x)
#define TWICE(x) (2 * (x))
#define NOTHING
#define SPLIT 1\
2
#pragma some unknown pragma

#if defined(TWICE) && !defined UNKNOWN && UNKNOWN == 0 && (1 ? 2 : 1 / 0) == 2 && -1 > 0u && 'a' == 97
#define CHOSEN 1
#elif 1
#error the first branch holds
#else
this is skipped, unbalanced ( and all
#endif

TEST {
    int counter = 1, JOIN(na, me) = 5;
#define counter (counter + 1)
    CHECK(counter == 2);
#undef counter
    CHECK(counter == 1);
    CHECK(name == 5 && JOIN(1, 0) == 10 && JOIN(, 3) == 3);
    CHECK(sizeof TEXT(  a   +  b ) == sizeof "a + b");
    CHECK(sizeof TEXT("\n") == 5);
    CHECK(TEXT(SPLIT)[0] == 'S' && EXPANDED(SPLIT)[1] == '2');
    CHECK(APPLY(TWICE, TWICE(one)) NOTHING == 4);
    CHECK(CHOSEN && __LINE__ == 30);
    CHECK(__OPENCL_VERSION__ >= CL_VERSION_1_2 && CL_VERSION_1_0 == 100);
    CHECK(INT_MAX == 2147483647 && CHAR_BIT == 8 && FLT_EPSILON == 0x1p-23f && ULONG_MAX + 1 == 0);
}
