// The nearest centre of each point, whose features lie side by side.
//> let n=60013 features=34 centres=12
//> global n
//> in n*features: float random 0 1
//> in centres*features: float random 0 1
//> out n: float
//> value uint n, uint features, uint centres

typedef struct {
    uint points, features, centres;
} Shape;

float squared_distance(__global const float *a, __constant float *b, uint length)
{
    float sum = 0;
    for (uint f = 0; f < length; f++) {
        float d = a[f] - b[f];
        sum += d * d;
    }
    return sum;
}

__kernel void kmeans_assign(__global const float *points, __constant float *centres, __global float *nearest, Shape shape)
{
    size_t p = get_global_id(0);
    if (p >= shape.points)
        return;
    float least = INFINITY;
    for (uint c = 0; c < shape.centres; c++)
        least = fmin(least, squared_distance(points + p * shape.features, centres + c * shape.features, shape.features));
    nearest[p] = least;
}
