// A record is dozens of short strings, made on one thread and often freed on another.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    observation_roots_cli::run(std::env::args_os().collect())
}
