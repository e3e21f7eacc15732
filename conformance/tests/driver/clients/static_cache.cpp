// A cache of programs with static storage, as in CLBlast. It is made before the driver is loaded, so it is destroyed
// after anything that the driver registered, and after `main` has released the context.

#include <vector>

#include "client.h"

struct Cache {
    std::vector<Handle> programs;

    ~Cache() {
        for (Handle program : programs) OK(clReleaseProgram(program));
        puts("done");
    }
} cache;

int main(int, char** argv) {
    open_platform(argv[1]);
    Handle context = new_context(device);
    for (int salt = 0; salt < 3; salt++) {
        cache.programs.push_back(built(context, salt));
        run(cache.programs.back(), MANY, salt);
    }
    OK(clReleaseContext(context));
}
