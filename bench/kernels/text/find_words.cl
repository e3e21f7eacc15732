// Marks the places in a text at which one of a few short words starts.
//> let n=1000003 words=6
//> global n
//> local 256
//> in n+16: uchar random 97 105
//> in words: uchar[12] random 97 105, int random 3 8
//> out n: uchar
//> value uint n
//> value int words

typedef struct {
    uchar letters[12];
    int length;
} Word;

bool starts_with(__global const uchar *text, __constant Word *word)
{
    for (int i = 0; i < word->length; i++)
        if (text[i] != word->letters[i])
            return false;
    return true;
}

__kernel void find_words(__global const uchar *text, __constant Word *words, __global uchar *found, uint length, int count)
{
    size_t at = get_global_id(0);
    if (at >= length)
        return;
    uchar which = 0;
    for (int w = 0; w < count; w++)
        which |= starts_with(text + at, words + w) << w;
    found[at] = which;
}
