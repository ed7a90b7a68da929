/// The system's allocator keeps what each database thread once needed for that thread alone.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    dueline::cli::main()
}
