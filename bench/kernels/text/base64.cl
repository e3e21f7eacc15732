// Encodes three bytes as four letters.
//> let n=1500007
//> global n
//> local 256
//> in 3*n: uchar random 0 256
//> out 4*n: uchar
//> value uint n

uchar letter(uint six)
{
    return six < 26 ? 'A' + six : six < 52 ? 'a' + six - 26 : six < 62 ? '0' + six - 52 : six == 62 ? '+' : '/';
}

__kernel void base64(__global const uchar *bytes, __global uchar *text, uint n)
{
    uint i = get_global_id(0);
    if (i >= n)
        return;
    uint bits = bytes[3 * i] << 16 | bytes[3 * i + 1] << 8 | bytes[3 * i + 2];
    for (int k = 0; k < 4; k++)
        text[4 * i + k] = letter(bits >> (18 - 6 * k) & 63);
}
