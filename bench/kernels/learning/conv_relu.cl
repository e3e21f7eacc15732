// A padded 3x3 convolution layer with bias and ReLU, channels first.
//> let side=56 cin=16 cout=24
//> global side side cout
//> in cin*side*side: float random -1 1
//> in cout*cin*9: float random -0.2 0.2
//> in cout: float random -0.1 0.1
//> out cout*side*side: float
//> value int cin, int side, int side, int 3, int 1

typedef struct {
    int channels, height, width, size, pad;
} ConvShape;

__kernel void conv_relu(__global const float *input, __global const float *filters, __global const float *bias,
                        __global float *output, const ConvShape s)
{
    const int ox = get_global_id(0), oy = get_global_id(1), oc = get_global_id(2);
    float sum = bias[oc];
    for (int c = 0; c < s.channels; c++) {
        for (int ky = 0; ky < s.size; ky++) {
            for (int kx = 0; kx < s.size; kx++) {
                int y = oy + ky - s.pad, x = ox + kx - s.pad;
                if (y >= 0 && y < s.height && x >= 0 && x < s.width)
                    sum += input[(c * s.height + y) * s.width + x] *
                           filters[((oc * s.channels + c) * s.size + ky) * s.size + kx];
            }
        }
    }
    output[(oc * s.height + oy) * s.width + ox] = fmax(sum, 0.0f);
}
