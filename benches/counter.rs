//! How long the console's compressed size takes to count, afresh and after an edit.

use divan::Bencher;
use kilocart::size::Counter;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const LENGTHS: [usize; 3] = [1000, 3000, 20000];
/// Enough different texts that the processor cannot learn the branches of one.
const VARIANTS: usize = 64;

fn main() {
    divan::main();
}

/// Text that compresses about as well as minified Lua does.
fn code(len: usize, rng: &mut Xoshiro256PlusPlus) -> Vec<u8> {
    const FORMS: [&str; 10] = [
        "if(@>#)@=@*#\n",
        "for @=#,#do @[@]=@.@+#end ",
        "function @@(@,@)return @.@-@/#end ",
        "@.@+=@@(@.@,#)",
        "rectfill(@,@,@+#,@+#,#)",
        "@={@=#,@=rnd(#)}",
        "if @.@==#then @@(@)else @@()end ",
        "local @,@=@.@,@.@ ",
        "spr(#,@.@,@.@)",
        "@=@.@and @or#",
    ];
    let mut text = Vec::new();
    while text.len() < len {
        for byte in FORMS[rng.random_range(0..FORMS.len())].bytes() {
            let most = rng.random_range(1..=26u8);
            match byte {
                b'@' => text.push(b'a' + rng.random_range(0..most)),
                b'#' => text.extend(rng.random_range(0..most).to_string().bytes()),
                _ => text.push(byte),
            }
        }
    }
    text
}

fn count_variants(bencher: Bencher, len: usize, edit: impl Fn(&mut Vec<u8>, &mut Xoshiro256PlusPlus)) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let base = code(len, &mut rng);
    let mut variants = vec![base.clone(); VARIANTS];
    variants.iter_mut().for_each(|variant| edit(variant, &mut rng));
    let mut counter = Counter::default();
    counter.bits(&base);
    counter.accept();
    let mut variants = variants.iter().cycle();
    bencher.bench_local(|| variants.next().map(|variant| counter.bits(variant)));
}

#[divan::bench(args = LENGTHS, sample_count = 1000)]
fn unrelated_text(bencher: Bencher, len: usize) {
    count_variants(bencher, len, |text, rng| *text = code(len, rng));
}

#[divan::bench(args = LENGTHS, sample_count = 1000)]
fn local_edit(bencher: Bencher, len: usize) {
    count_variants(bencher, len, |text, rng| {
        let (at, from) = (rng.random_range(0..len - 9), rng.random_range(0..len - 9));
        let piece = text[from..from + rng.random_range(0..9)].to_vec();
        text.splice(at..at + rng.random_range(0..9), piece);
    });
}

#[divan::bench(args = LENGTHS, sample_count = 1000)]
fn name_changed_in_ten_places(bencher: Bencher, len: usize) {
    count_variants(bencher, len, |text, rng| {
        let name = rng.random_range(b'a'..=b'z');
        (0..10).for_each(|_| text[rng.random_range(0..len)] = name);
    });
}
