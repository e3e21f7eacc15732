// Keeps the gradient magnitudes that are the greatest along their own direction.
//> let w=1279 h=717
//> global w-2 h-2
//> in w*h: short2 random -255 256
//> in w*h: ushort random 0 1000
//> out w*h: uchar
//> value ulong w

__kernel void thin_edges(__global const short2 *gradient, __global const ushort *magnitude, __global uchar *edges, ulong pitch)
{
    size_t at = (get_global_id(1) + 1) * pitch + get_global_id(0) + 1;
    int2 g = convert_int2(gradient[at]);
    uint across = abs(g.x), down = abs(g.y);
    long step;
    if (down * 1000 < across * 414)
        step = 1;
    else if (down * 414 > across * 1000)
        step = pitch;
    else
        step = (g.x ^ g.y) < 0 ? pitch - 1 : pitch + 1;
    ushort own = magnitude[at];
    edges[at] = own > magnitude[at - step] && own >= magnitude[at + step] ? (own > 600 ? 255 : 128) : 0;
}
