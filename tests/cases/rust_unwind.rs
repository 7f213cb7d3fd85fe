// what: Rust panics unwinding through trait objects and drops, caught, resumed and ending a thread (count varies)
// build: rustc -O --edition 2021 {src} -o {out}
// needs: static
// ends: exit 0
use std::panic;
use std::sync::Mutex;

static DROPS: Mutex<Vec<u32>> = Mutex::new(Vec::new());

struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {
        DROPS.lock().unwrap().push(self.0);
    }
}

// Hides a value from the optimiser; Debian's Rust predates std::hint::black_box.
fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

#[inline(never)]
fn descend(depth: u32, bottom: &dyn Fn() -> u32) -> u32 {
    let _guard = Guard(depth);
    if depth == 0 { bottom() } else { descend(depth - 1, bottom) + 1 }
}

fn check(ok: bool, what: &str) {
    println!("{what} {}", if ok { "ok" } else { "FAIL" });
    if !ok {
        std::process::exit(1);
    }
}

fn main() {
    panic::set_hook(Box::new(|_| {}));

    let bounds = panic::catch_unwind(|| descend(3, black_box(&|| [1, 2, 3][black_box(7)])));
    check(bounds.is_err() && *DROPS.lock().unwrap() == [0, 1, 2, 3], "drop order");

    let joined = std::thread::spawn(|| {
        let _guard = Guard(9);
        let inner = panic::catch_unwind(|| descend(1, black_box(&|| panic::panic_any(42u8))));
        panic::resume_unwind(inner.unwrap_err())
    })
    .join();
    check(joined.err().map_or(false, |payload| payload.downcast_ref() == Some(&42u8)), "payload");
    check(DROPS.lock().unwrap()[4..] == [0, 1, 9], "thread drops");
}
