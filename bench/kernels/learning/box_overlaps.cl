// For non-maximum suppression: a bit for each later box that overlaps a box too much.
//> let n=2503 words=40
//> global words n
//> in words*64: float2 random 0 300, float2 random 20 120
//> out n*words: ulong
//> value uint n

typedef struct {
    float2 corner, size;
} Box;

float shared_share(Box a, Box b)
{
    float2 common = fmax(fmin(a.corner + a.size, b.corner + b.size) - fmax(a.corner, b.corner), 0.0f);
    float area = common.x * common.y;
    return area / (a.size.x * a.size.y + b.size.x * b.size.y - area);
}

__kernel void box_overlaps(__global const Box *boxes, __global ulong *masks, uint count)
{
    uint word = get_global_id(0), own = get_global_id(1);
    ulong mask = 0;
    for (uint bit = 0; bit < 64; bit++) {
        uint other = word * 64 + bit;
        if (other > own && other < count && shared_share(boxes[own], boxes[other]) > 0.45f)
            mask |= 1ul << bit;
    }
    masks[own * get_global_size(0) + word] = mask;
}
