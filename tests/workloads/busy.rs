// Spins for half a second in a generic method.
mod engine {
    pub struct Mill<T>(pub T);

    impl<T: Copy> Mill<T> {
        #[inline(never)]
        pub fn grind(&self) {
            let start = std::time::Instant::now();
            while start.elapsed().as_millis() < 500 {
                for _ in 0..100_000 {
                    unsafe { std::ptr::read_volatile(&self.0) };
                }
            }
        }
    }
}

fn main() {
    engine::Mill(1u32).grind();
    println!("done");
}
