// Moves each vertex by a blend of four 4x4 bone matrices.
//> let n=250007 bones=60
//> global n
//> local 64
//> in n: float[3] random -1 1, uchar4 random 0 bones, float[4] random 0 0.5
//> in bones: float16 random -1 1
//> out n*3: float
//> value uint n

typedef struct {
    float position[3];
    uchar4 bones;
    float weights[4];
} Vertex;

float4 transform(float16 m, float4 p)
{
    return (float4)(dot(m.s0123, p), dot(m.s4567, p), dot(m.s89ab, p), dot(m.scdef, p));
}

__kernel void skin_vertices(__global const Vertex *vertices, __constant float16 *bones, __global float *positions,
                            uint n)
{
    size_t i = get_global_id(0);
    if (i >= n)
        return;
    __global const Vertex *v = &vertices[i];
    float16 blend = bones[v->bones.x] * v->weights[0] + bones[v->bones.y] * v->weights[1] +
                    bones[v->bones.z] * v->weights[2] + bones[v->bones.w] * v->weights[3];
    vstore3(transform(blend, (float4)(vload3(0, v->position), 1.0f)).xyz, i, positions);
}
