/// It also serves Boolector, which spends a third of its time in the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    let code = rvase::main();
    // Otherwise mimalloc hands its memory back piece by piece, just before the kernel takes it all.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, -1);
    code
}
