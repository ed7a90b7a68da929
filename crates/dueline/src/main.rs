/// The system's allocator keeps the memory that a thread has freed for that thread alone, so each
/// database thread would hold on to its peak. This one shares it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    dueline::cli::main()
}
