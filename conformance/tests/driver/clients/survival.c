// What a process may do to a driver, and what it may expect to be left alone. Usage: client LIBRARY CASE

#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "client.h"

static const char* library_path;

static void expect_success(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static struct {
    Handle context, program, queue;
    _Atomic int stop;
} shared;

static void launch_on_shared_queue(size_t items, size_t group) {
    Handle out = clCreateBuffer(shared.context, CL_MEM_READ_WRITE, items * sizeof(int), NULL, NULL);
    Handle kernel = bound_kernel(shared.program, out);
    OK(clEnqueueNDRangeKernel(shared.queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
    launch_and_check(shared.queue, kernel, out, items, 1);
    OK(clReleaseKernel(kernel) | clReleaseMemObject(out));
}

static void* keep_calling(void* role) {
    for (int round = 0; !shared.stop; round++) {
        if ((size_t)role == 0) build_and_run(shared.context, round % 4 ? 64 : MANY, round);
        if ((size_t)role == 1) launch_on_shared_queue(MANY, 1 << round % 10);
        if ((size_t)role >= 2) launch_on_shared_queue(64, 64);
    }
    return NULL;
}

static void fork_while_other_threads_call_in(void) {
    shared.context = new_context(device), shared.program = built(shared.context, 1);
    shared.queue = clCreateCommandQueue(shared.context, device, 0, NULL);
    pthread_t threads[4];
    for (size_t role = 0; role < 4; role++) OK(pthread_create(&threads[role], NULL, keep_calling, (void*)role));
    for (int round = 0; round < 30; round++) {
        usleep(500);
        pid_t child = fork();
        if (child == 0) {
            alarm(120);
            launch_on_shared_queue(64, 64);
            launch_on_shared_queue(MANY, 256);
            build_and_run(shared.context, 64, round);
            exit(0);
        }
        expect_success(child);
    }
    shared.stop = 1;
    for (int index = 0; index < 4; index++) OK(pthread_join(threads[index], NULL));
}

typedef struct {
    Handle context, queue, out, kernel;
} Work;

static Work new_work(const char* source) {
    Work work = {new_context(device)};
    Handle program = new_program(work.context, source);
    OK(clBuildProgram(program, 0, NULL, "-DSALT=0", NULL, NULL));
    work.queue = clCreateCommandQueue(work.context, device, 0, NULL);
    work.out = clCreateBuffer(work.context, CL_MEM_READ_WRITE, MANY * sizeof(int), NULL, NULL);
    work.kernel = bound_kernel(program, work.out);
    return work;
}

static Handle enqueue(Work work, Handle after) {
    size_t items = MANY;
    Handle event;
    OK(clEnqueueNDRangeKernel(work.queue, work.kernel, 1, NULL, &items, NULL, !!after, after ? &after : NULL, &event));
    return event;
}

static void wait_until_running(Handle event) {
    while (status_of(event) > CL_RUNNING) usleep(1000);
}

static void waiting_commands_run_in_both_processes(void) {
    Work work = new_work(SOURCE);
    Handle gate = clCreateUserEvent(work.context, NULL), launch = enqueue(work, gate);
    pid_t child = fork();
    alarm(120);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &launch));
    launch_and_check(work.queue, work.kernel, work.out, MANY, 0);
    if (child == 0) exit(0);
    expect_success(child);
}

static const char* const ENDLESS = "kernel void fill(global int* out, global int* extra) {"
                                   "    while (atomic_and(out, 0) || !extra) {}"
                                   "}";

static void a_running_command_fails_in_the_child(void) {
    Work endless = new_work(ENDLESS);
    Handle launch = enqueue(endless, NULL);
    wait_until_running(launch);
    pid_t child = fork();
    if (child == 0) {
        alarm(120);
        CHECK(clWaitForEvents(1, &launch) == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        build_and_run(endless.context, MANY, 1);
        exit(0);
    }
    expect_success(child);
}

static void a_child_that_only_polls_sees_its_commands_end(void) {
    Work endless = new_work(ENDLESS);
    Handle launch = enqueue(endless, NULL), next = enqueue(endless, NULL);
    wait_until_running(launch);
    pid_t child = fork();
    if (child == 0) {
        alarm(120);
        while (status_of(next) > CL_COMPLETE) usleep(1000);
        CHECK(status_of(launch) == CL_OUT_OF_RESOURCES && status_of(next) == CL_OUT_OF_RESOURCES);
        exit(0);
    }
    expect_success(child);
}

static Work drained;
static int handler_calls;

static void launch_and_drain(void) {
    Handle launch = enqueue(drained, NULL);
    OK(clFinish(drained.queue));
    CHECK(status_of(launch) == CL_COMPLETE);
    launch_and_check(drained.queue, drained.kernel, drained.out, MANY, 0);
    handler_calls++;
}

// One set runs within the driver's own handlers, and one around them.
static void fork_handlers_can_call_in(void) {
    OK(pthread_atfork(launch_and_drain, launch_and_drain, launch_and_drain));
    open_platform(library_path);
    OK(pthread_atfork(launch_and_drain, launch_and_drain, launch_and_drain));
    drained = new_work(SOURCE);
    for (int round = 1; round <= 3; round++) {
        alarm(120);
        pid_t child = fork();
        CHECK(handler_calls == 4 * round);
        launch_and_check(drained.queue, drained.kernel, drained.out, MANY, 0);
        if (child == 0) exit(0);
        expect_success(child);
    }
}

static pthread_mutex_t client_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int holds_lock, wants_lock;
static Handle awaited;

static void take_lock(void) {
    wants_lock = 1;
    OK(pthread_mutex_lock(&client_lock));
}

static void give_lock(void) {
    wants_lock = 0;
    OK(pthread_mutex_unlock(&client_lock));
}

// It is in the driver when the handler comes, or calls in after that.
static void* call_under_lock(void* unused) {
    pthread_mutex_lock(&client_lock);
    holds_lock = 1;
    if (awaited) OK(clWaitForEvents(1, &awaited));
    while (!wants_lock) usleep(1000);
    launch_and_check(drained.queue, drained.kernel, drained.out, MANY, 0);
    holds_lock = 0;
    pthread_mutex_unlock(&client_lock);
    return NULL;
}

static void a_fork_handler_can_wait_for_a_thread_that_calls_in(void) {
    OK(pthread_atfork(take_lock, give_lock, give_lock));
    open_platform(library_path);
    drained = new_work(SOURCE);
    Handle waiter = kernel_from(drained.context, "kernel void k(volatile global int* go) { while (!*go) {} }", NULL);
    OK(clSetKernelArgSVMPointer(waiter, 0, (void*)&wants_lock));
    for (size_t round = 0, one = 1; round < 2; round++) {
        alarm(120);
        if (round) OK(clEnqueueNDRangeKernel(drained.queue, waiter, 1, NULL, &one, NULL, 0, NULL, &awaited));
        pthread_t thread;
        OK(pthread_create(&thread, NULL, call_under_lock, NULL));
        while (!holds_lock) usleep(1000);
        pid_t child = fork();
        if (child == 0) _exit(0);
        expect_success(child);
        OK(pthread_join(thread, NULL));
    }
}

// Gives what a process prints that launches this kernel several times and ends without waiting.
static char* output_at_exit(const char* source, int launches) {
    int ends[2];
    OK(pipe(ends));
    pid_t child = fork();
    if (child == 0) {
        alarm(120);
        CHECK(dup2(ends[1], 1) == 1);
        Handle context = new_context(device), queue = clCreateCommandQueue(context, device, 0, NULL);
        Handle kernel = kernel_from(context, source, NULL);
        for (int launch = 0; launch < launches; launch++) {
            OK(clSetKernelArg(kernel, 0, sizeof launch, &launch));
            OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL) | clFlush(queue));
        }
        exit(0);
    }
    static char text[256];
    FILE* output = fdopen(ends[0], "r");
    OK(close(ends[1]));
    text[fread(text, 1, sizeof text - 1, output)] = 0;
    expect_success(child);
    return text;
}

static void output_is_printed_once_at_exit(void) {
    for (int round = 0; round < 20; round++)
        CHECK(!strcmp(output_at_exit("kernel void k(int n) { printf(\"%d\", n); }", 10), "0123456789"));
    const char* endless = "kernel void k(int n) { volatile int stays = n == 2; while (stays) {} printf(\"%d\", n); }";
    CHECK(!strcmp(output_at_exit(endless, 4), "01"));
}

static void kernels_run_where_memory_cannot_become_executable(void) {
    enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };
    // Linux has it from 6.3 on.
    if (prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0)) CHECK(errno == EINVAL);
    build_and_run(new_context(device), 64, 1);
    build_and_run(new_context(device), MANY, 2);
}

static void exit_with_commands_in_flight(void) {
    Work busy = new_work(SOURCE), held = new_work(SOURCE);
    enqueue(held, clCreateUserEvent(held.context, NULL));
    wait_until_running(enqueue(new_work(ENDLESS), NULL));
    for (int round = 0; round < 2000; round++) enqueue(busy, NULL);
    alarm(120);
}

static void the_library_can_be_closed_and_opened_again(void) {
    for (int round = 0; round < 3; round++) {
        Work work = new_work(SOURCE);
        launch_and_check(work.queue, work.kernel, work.out, MANY, 0);
        for (int launch = 0; launch < 20; launch++) enqueue(work, NULL);
        OK(dlclose(library));
        usleep(20000);
        open_platform(library_path);
    }
}

// As the ranks of an MPI job do, each starts the driver for itself.
static void processes_run_side_by_side(void) {
    pid_t ranks[6];
    for (int rank = 0; rank < 6; rank++) {
        if ((ranks[rank] = fork()) != 0) continue;
        open_platform(library_path);
        for (int round = 0; round < 3; round++) build_and_run(new_context(device), MANY, round);
        exit(0);
    }
    for (int rank = 0; rank < 6; rank++) expect_success(ranks[rank]);
}

static void threads_follow_affinity(void) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(sched_getcpu(), &only);
    OK(sched_setaffinity(0, sizeof only, &only));
    open_platform(library_path);
    unsigned units;
    OK(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    CHECK(units == 1);
    build_and_run(new_context(device), MANY, 1);
    DIR* tasks = opendir("/proc/self/task");
    int workers = 0;
    for (struct dirent* task; (task = readdir(tasks));) {
        char path[300], name[32] = "";
        snprintf(path, sizeof path, "/proc/self/task/%s/comm", task->d_name);
        FILE* file = fopen(path, "r");
        workers += file && fgets(name, sizeof name, file) && strstr(name, "worker");
    }
    // One may have started to make better code.
    CHECK(workers <= 1);
}

// The test has given this process a group with one core's time and 1 GiB.
static void the_device_follows_its_cgroup(void) {
    unsigned units;
    uint64_t bytes;
    OK(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    OK(clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof bytes, &bytes, NULL));
    CHECK(units == 1 && bytes == 768 << 20);
    int error;
    Handle context = new_context(device);
    CHECK(clCreateBuffer(context, CL_MEM_READ_WRITE, 500 << 20, NULL, NULL));
    CHECK(!clCreateBuffer(context, CL_MEM_READ_WRITE, 500 << 20, NULL, &error));
    CHECK(error == CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

static long nanoseconds(clockid_t clock) {
    struct timespec time;
    OK(clock_gettime(clock, &time));
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

// Threads take a moment to fall asleep. One that spun or polled would never leave a quiet spell.
static void an_idle_driver_uses_no_cpu(void) {
    Work work = new_work(SOURCE);
    wait_until_running(enqueue(work, NULL));
    launch_and_check(work.queue, work.kernel, work.out, MANY, 0);
    enqueue(work, clCreateUserEvent(work.context, NULL));
    for (int spell = 0;; spell++) {
        CHECK(spell < 100);
        long process = nanoseconds(CLOCK_PROCESS_CPUTIME_ID), own = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        usleep(300000);
        own = nanoseconds(CLOCK_THREAD_CPUTIME_ID) - own;
        if (nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - process - own < 20000) return;
    }
}

static void on_signal(int signal) { abort(); }

static void signals_are_left_alone(void) {
    // A runtime that is loaded later may take only the signals that nobody handles, so some are left unset.
    struct sigaction before[32] = {0}, after;
    signal(SIGFPE, on_signal), signal(SIGUSR1, on_signal), signal(SIGINT, on_signal);
    for (int number = 1; number < 32; number++) OK(sigaction(number, NULL, &before[number]));
    sigset_t mask, wanted;
    sigemptyset(&mask), sigemptyset(&wanted), sigaddset(&wanted, SIGUSR1);
    OK(pthread_sigmask(SIG_SETMASK, &mask, NULL));

    open_platform(library_path);
    Work work = new_work(SOURCE);
    wait_until_running(enqueue(work, NULL));
    launch_and_check(work.queue, work.kernel, work.out, MANY, 0);

    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
    OK(pthread_sigmask(SIG_BLOCK, &wanted, &mask));
    for (int number = 1; number < 32; number++) {
        OK(sigaction(number, NULL, &after));
        CHECK(after.sa_handler == before[number].sa_handler && after.sa_flags == before[number].sa_flags);
        CHECK(!sigismember(&mask, number));
    }
    // A thread of the driver's that accepted the signal would run the handler.
    OK(kill(getpid(), SIGUSR1));
    usleep(20000);
    CHECK(sigwaitinfo(&wanted, NULL) == SIGUSR1);
}

static void the_floating_point_mode_is_left_alone(void) {
    OK(fesetround(FE_UPWARD) | feclearexcept(FE_ALL_EXCEPT));
    feenableexcept(FE_ALL_EXCEPT);
    int traps = fegetexcept();
    open_platform(library_path);
    unsigned speed;
    OK(clGetDeviceInfo(device, CL_DEVICE_MAX_CLOCK_FREQUENCY, sizeof speed, &speed, NULL));
    // Both sums round down, one in the compiler and one in the kernel.
    Work work = new_work("kernel void fill(global int* out, global int* extra) {"
                         "    float zero = extra != 0;"
                         "    out[get_global_id(0)] = (1 + 1e-9f == 1) + (zero + 1 + 1e-9f == 1) + isnan(zero / zero);"
                         "}");
    for (size_t round = 0; round < 400; round++) {
        size_t items = round % 2 ? MANY : 8;
        int last;
        OK(clEnqueueNDRangeKernel(work.queue, work.kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
        OK(clEnqueueReadBuffer(work.queue, work.out, 1, (items - 1) * sizeof last, sizeof last, &last, 0, NULL, NULL));
        CHECK(last == 3);
    }
    CHECK(fegetexcept() == traps && !fetestexcept(FE_ALL_EXCEPT));
    // The C library reads the mode from a register that this sum does not use.
    fedisableexcept(FE_ALL_EXCEPT);
    volatile float one = 1;
    CHECK(one + 1e-9f > 1);
}

int main(int argc, char** argv) {
    CHECK(argc == 3);
    library_path = argv[1];
#define CASE(name) if (!strcmp(argv[2], #name)) return name(), puts("done"), 0
    CASE(processes_run_side_by_side);
    CASE(threads_follow_affinity);
    CASE(signals_are_left_alone);
    CASE(the_floating_point_mode_is_left_alone);
    CASE(fork_handlers_can_call_in);
    CASE(a_fork_handler_can_wait_for_a_thread_that_calls_in);
    open_platform(library_path);
    CASE(a_child_that_only_polls_sees_its_commands_end);
    CASE(output_is_printed_once_at_exit);
    CASE(kernels_run_where_memory_cannot_become_executable);
    CASE(fork_while_other_threads_call_in);
    CASE(waiting_commands_run_in_both_processes);
    CASE(a_running_command_fails_in_the_child);
    CASE(exit_with_commands_in_flight);
    CASE(the_library_can_be_closed_and_opened_again);
    CASE(the_device_follows_its_cgroup);
    CASE(an_idle_driver_uses_no_cpu);
    CHECK(!"a known case");
}
