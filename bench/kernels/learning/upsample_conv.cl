// A transposed convolution of stride 2 with a leaky rectifier.
//> let side=31 from=16 to=12 wide=2*side
//> global wide wide to
//> in from*side*side: float random -1 1
//> in to*from*16: float random -0.3 0.3
//> out to*wide*wide: float
//> value int side, int from, int 4, int 2, int 1

typedef struct {
    int side, channels, window, stride, padding;
} Layer;

__kernel void upsample_conv(__global const float *map, __global const float *weights, __global float *result, Layer l)
{
    int x = get_global_id(0), y = get_global_id(1), filter = get_global_id(2);
    float sum = 0;
    for (int j = 0; j < l.window; j++) {
        for (int i = 0; i < l.window; i++) {
            int row = y + l.padding - j, column = x + l.padding - i;
            if (row < 0 || column < 0 || row % l.stride != 0 || column % l.stride != 0)
                continue;
            row /= l.stride;
            column /= l.stride;
            if (row < l.side && column < l.side)
                for (int c = 0; c < l.channels; c++)
                    sum += map[(c * l.side + row) * l.side + column] *
                           weights[((filter * l.channels + c) * l.window + j) * l.window + i];
        }
    }
    result[(filter * get_global_size(1) + y) * get_global_size(0) + x] = sum > 0 ? sum : 0.1f * sum;
}
