// what: setjmp, and an unwinder that runs cleanups by the tables that C++ exceptions use
// build: gcc -O2 -fexceptions {src} -o {out}
#include "board/board.h"

#include <setjmp.h>
#include <unwind.h>

static jmp_buf back;
static int cleaned;

static _Unwind_Reason_Code stop(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                _Unwind_Control_Block *block, _Unwind_Context *context, void *argument)
{
    (void)version, (void)actions, (void)class, (void)block, (void)context, (void)argument;
    if (cleaned == 1 + 2 + 3)
        longjmp(back, 1);
    return _URC_NO_REASON;
}

static void clean(const int *depth)
{
    cleaned += *depth;
}

OPAQUE void descend(int depth)
{
    static _Unwind_Control_Block block;
    __attribute__((cleanup(clean))) int mine = depth;
    if (depth)
        descend(depth - 1);
    else
        _Unwind_ForcedUnwind(&block, stop, NULL);
}

int main(void)
{
    if (setjmp(back))
        return printf("cleaned %d\n", cleaned) < 0;
    descend(3);
    return 1;
}
