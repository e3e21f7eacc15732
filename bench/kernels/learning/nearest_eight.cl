// The eight least distances from each query to a set of points, kept in a heap in private memory.
//> let queries=4099 points=1500
//> global queries
//> local 64
//> in queries: float2 random 0 1
//> in points: float2 random 0 1
//> out queries: float
//> value uint queries
//> value uint points

#define KEPT 8

void replace_top(float *heap, float value)
{
    uint at = 0;
    for (uint child = 1; child < KEPT; child = 2 * at + 1) {
        if (child + 1 < KEPT && heap[child + 1] > heap[child])
            child++;
        if (heap[child] <= value)
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = value;
}

__kernel void nearest_eight(__global const float2 *queries, __global const float2 *points, __global float *spread,
                            uint query_count, uint point_count)
{
    size_t id = get_global_id(0);
    if (id >= query_count)
        return;
    float heap[KEPT], sum = 0;
    for (uint k = 0; k < KEPT; k++)
        heap[k] = MAXFLOAT;
    for (uint p = 0; p < point_count; p++) {
        float2 d = queries[id] - points[p];
        if (dot(d, d) < heap[0])
            replace_top(heap, dot(d, d));
    }
    for (uint k = 0; k < KEPT; k++)
        sum += sqrt(heap[k]);
    spread[id] = sum / KEPT;
}
