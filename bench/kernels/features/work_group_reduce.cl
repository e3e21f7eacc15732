// Centres each block of samples on its mean, and scales it by its peak.
//> let groups=8001
//> global groups*256
//> local 256
//> options -cl-std=CL3.0
//> tolerance 1e-3
//> in groups*256: float random -1 3
//> out groups*256: float

kernel void work_group_reduce(global const float *samples, global float *scaled)
{
    float sample = samples[get_global_id(0)];
    float centred = sample - work_group_reduce_add(sample) / get_local_size(0);
    scaled[get_global_id(0)] = centred / work_group_reduce_max(fabs(centred));
}
