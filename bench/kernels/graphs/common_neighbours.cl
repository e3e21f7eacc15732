// For each edge, how many neighbours its ends share, by merging their sorted lists.
//> let vertices=8009 edges=60013
//> global edges
//> local 128
//> in edges: uint2 random 0 vertices
//> in vertices*32: uchar random 1 6
//> in vertices: uchar random 4 33
//> out edges: ushort
//> value uint edges

#define SLOTS 32

// A list holds the gaps between its neighbours' numbers.
kernel void common_neighbours(global const uint2 *edges, global const uchar *gaps, global const uchar *degrees,
                              global ushort *shared, uint count)
{
    size_t e = get_global_id(0);
    if (e >= count)
        return;
    uint2 ends = edges[e];
    global const uchar *a = gaps + ends.x * SLOTS, *a_end = a + degrees[ends.x];
    global const uchar *b = gaps + ends.y * SLOTS, *b_end = b + degrees[ends.y];
    uint from_a = 0, from_b = 0;
    ushort matches = 0;
    while (a < a_end && b < b_end) {
        if (from_a + *a < from_b + *b) {
            from_a += *a++;
        } else if (from_a + *a > from_b + *b) {
            from_b += *b++;
        } else {
            from_a += *a++;
            from_b += *b++;
            matches++;
        }
    }
    shared[e] = matches;
}
