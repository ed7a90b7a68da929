/// The system's allocator keeps the memory that a thread has freed for that thread alone, so each
/// database thread would hold on to its peak. This one shares it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How long the allocator keeps freed memory before it gives it back to the system. With its default
/// of a second, what one bulk call has freed still counts while the next call or a plan takes more.
const PURGE_DELAY_MILLISECONDS: std::ffi::c_long = 25;

fn main() -> std::process::ExitCode {
    mimalloc::option_set(
        mimalloc::sys::mi_option_purge_delay,
        PURGE_DELAY_MILLISECONDS,
    );
    dueline::cli::main()
}
