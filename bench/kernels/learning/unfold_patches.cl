// Copies each 3x3 patch of a padded feature map into a column, for a convolution by matrix product.
//> let channels=48 side=57 n=channels*side*side
//> global n
//> local 256
//> in n: float random -1 1
//> out n*9: float
//> value int n
//> value int side, int side, int 3, int 1, int 1

typedef struct {
    int height, width, window, padding, stride;
} Geometry;

__kernel void unfold_patches(__global const float *map, __global float *columns, int count, Geometry g)
{
    int out_h = (g.height + 2 * g.padding - g.window) / g.stride + 1;
    int out_w = (g.width + 2 * g.padding - g.window) / g.stride + 1;
    for (int index = get_global_id(0); index < count; index += get_global_size(0)) {
        int x = index % out_w, y = index / out_w % out_h, channel = index / out_w / out_h;
        __global float *to = columns + (channel * g.window * g.window * out_h + y) * out_w + x;
        for (int i = 0; i < g.window; i++) {
            for (int j = 0; j < g.window; j++) {
                int row = y * g.stride - g.padding + i, column = x * g.stride - g.padding + j;
                bool inside = row >= 0 && column >= 0 && row < g.height && column < g.width;
                *to = inside ? map[(channel * g.height + row) * g.width + column] : 0;
                to += out_h * out_w;
            }
        }
    }
}
