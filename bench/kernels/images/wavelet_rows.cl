// One level of the reversible 5/3 wavelet along the rows of a 16-bit picture.
//> let w=2558 h=1441
//> global w/2 h
//> local 64 2
//> in w*h: short random -2048 2048
//> out w*h: short
//> value int w
//> value int h

short detail(__global const short *row, int i, int width)
{
    int right = 2 * i + 2 < width ? 2 * i + 2 : width - 2;
    return row[2 * i + 1] - ((row[2 * i] + row[right]) >> 1);
}

__kernel void wavelet_rows(__global const short *in, __global short *out, int width, int height)
{
    int i = get_global_id(0), y = get_global_id(1), pairs = width / 2;
    if (i >= pairs || y >= height)
        return;
    in += y * width;
    out += y * width;
    short high = detail(in, i, width), previous = i > 0 ? detail(in, i - 1, width) : high;
    out[i] = in[2 * i] + ((previous + high + 2) >> 2);
    out[pairs + i] = high;
}
