// what: C++ exceptions through a libc callback, virtual calls, destructors, rethrow and a throw during unwinding
// build: g++ -O2 {src} -o {out}
// needs: static
// ends: exit 0
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string>
#include <vector>

#include "case.h"

static std::string order;

struct Mark {
    char name;
    ~Mark()
    {
        order += name;
    }
};

struct Nested {
    OPAQUE ~Nested()
    {
        try {
            throw 'n';
        } catch (char c) {
            order += c;
        }
    }
};

struct Step {
    virtual void run() = 0;
};

static OPAQUE int compare(const void *, const void *)
{
    Mark m{'a'};
    throw std::runtime_error("from qsort");
}

struct Sort : Step {
    OPAQUE void run() override
    {
        Mark m{'b'};
        Nested n;
        int values[] = {2, 1};
        qsort(values, 2, sizeof *values, compare);
    }
};

static OPAQUE void relay(Step &step)
{
    Mark m{'c'};
    try {
        step.run();
    } catch (int) {
        order += '?';
    } catch (...) {
        order += 'r';
        throw;
    }
}

static OPAQUE int element(const std::vector<int> &v, size_t i)
{
    return v.at(i);
}

int main()
{
    Sort sort;
    std::exception_ptr saved;
    try {
        relay(sort);
    } catch (const std::exception &) {
        saved = std::current_exception();
    }
    CHECK(saved && order == "anbrc");
    try {
        std::rethrow_exception(saved);
    } catch (const std::runtime_error &e) {
        puts(e.what());
    }

    int sum = 0;
    for (size_t i = 0; i < 5; i++)
        try {
            sum += element({1, 2, 3}, i);
        } catch (const std::out_of_range &) {
            sum += 100;
        }
    CHECK(sum == 206);
    printf("order %s\nsum %d\n", order.c_str(), sum);
    return 0;
}
