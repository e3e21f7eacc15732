"""Writes the math library's constants and polynomials to cl/math/generated/.

Needs mpmath. Run it with no arguments after changing a fit, and commit what it writes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import fill

from mpmath import mp, mpf  # type: ignore[import-untyped]

from remez import Function, Ratio, Sample, grid, minimax

OUTPUT = Path(__file__).resolve().parent.parent / "cl" / "math" / "generated"
BANNER = "// Written by tools/fit_math.py; make changes there.\n"


@dataclass(frozen=True)
class Format:
    """A binary floating-point type of OpenCL C."""

    name: str
    width: int
    precision: int
    max_exponent: int
    suffix: str

    def round(self, value: mpf, spare_bits: int = 0) -> mpf:
        """The nearest number whose last `spare_bits` bits are zero."""
        with mp.workprec(self.precision - spare_bits):
            return +value

    def literal(self, value: mpf) -> str:
        """A hexadecimal literal of the nearest number."""
        digits, exponent = float(self.round(value)).hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{exponent}{self.suffix}"


FLOAT = Format("float", 32, 24, 127, "f")
DOUBLE = Format("double", 64, 53, 1023, "")


@dataclass(frozen=True)
class Fit:
    """A function to approximate. `weight` turns its error into the result's relative error."""

    name: str
    meaning: str
    function: Function
    weight: Function
    interval: tuple[float, float]
    degree: int
    denominator_degree: int = 0
    crowding: float = 1


def of_root(function: Function) -> Function:
    """An even function as a function of its argument's square."""
    return lambda z: function(mp.sqrt(z))


def exponential(name: str, base: mpf, degree: int) -> Fit:
    """The fit for base^x between the square roots of 1/2 and 2."""
    reach = float(0.5002 / mp.log(base, 2))
    return Fit(
        name,
        f"({name}(x) - 1) / x",
        lambda x: (base**x - 1) / x,
        lambda x: x / base**x,
        (-reach, reach),
        degree,
    )


def odd(name: str, function: Function, reach: float, degree: int) -> Fit:
    """The fit for what follows the first term of a function x + c x^3 + ..."""
    return Fit(
        name,
        f"({name}(r) - r) / r^3, x = r^2",
        of_root(lambda r: (function(r) - r) / r**3),
        of_root(lambda r: r**3 / function(r)),
        (0, reach**2),
        degree,
    )


def even(name: str, function: Function, reach: float, degree: int) -> Fit:
    """The fit for what follows the first term of a function 1 + c x^2 + ..."""
    return Fit(
        name,
        f"({name}(r) - 1) / r^2, x = r^2",
        of_root(lambda r: (function(r) - 1) / r**2),
        of_root(lambda r: r**2 / function(r)),
        (0, reach**2),
        degree,
    )


def scaled_erfc(x: mpf) -> mpf:
    """erfc without its Gaussian factor."""
    return mp.erfc(x) * mp.exp(x * x)


def stirling_remainder(x: mpf) -> mpf:
    """What Stirling's formula lacks of log(gamma(x))."""
    return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2


def common_fits(real: Format) -> Iterator[Fit]:
    """The fits that both types have."""

    def pick(single: int, double: int) -> int:
        return single if real is FLOAT else double

    yield exponential("exp", mp.e, pick(4, 10))
    yield exponential("exp2", mpf(2), pick(4, 10))
    yield Fit(
        "exp2_tail",
        "(exp2(x) - 1 - x log(2)) / x^2",
        lambda x: (2**x - 1 - x * mp.ln2) / x**2,
        lambda x: x**2 / 2**x,
        (-0.5002, 0.5002),
        pick(4, 9),
    )
    yield exponential("exp10", mpf(10), pick(5, 10))
    yield Fit(
        "expm1",
        "(expm1(x) - x) / x^2",
        lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: x**2 / mp.expm1(x),
        (-0.3467, 0.3467),
        pick(4, 10),
    )
    yield odd("sinh", mp.sinh, 0.3467, pick(1, 4))
    yield even("cosh", mp.cosh, 0.3467, pick(2, 4))
    yield odd("sin", mp.sin, 0.8, pick(2, 5))
    yield even("cos", mp.cos, 0.8, pick(3, 6))
    yield odd("asin", mp.asin, 0.5, pick(4, 11))
    yield odd("atan", mp.atan, 1, pick(7, 18))
    yield Fit("cbrt", "cbrt(1 + x)", lambda x: mp.cbrt(1 + x), lambda _: 1, (-0.293, 0.415), 4)
    yield Fit(
        "erf",
        "erf(r) / r, x = r^2",
        of_root(lambda r: mp.erf(r) / r),
        of_root(lambda r: r / mp.erf(r)),
        (0, pick(15, 35)),
        pick(5, 12),
        pick(5, 12),
        crowding=2,
    )
    yield Fit(
        "erfc",
        "(exp(-x^2) / erfc(x) - 1) / x",
        lambda x: (1 / scaled_erfc(x) - 1) / x,
        lambda x: x * scaled_erfc(x),
        (0, pick(10, 27) + 0.3),
        pick(3, 9),
        pick(3, 9),
        crowding=pick(4, 8),
    )


def float_fits() -> Iterator[Fit]:
    """The fits of float alone."""
    yield Fit(
        "log",
        "(log1p(x) - x) / x^2",
        lambda x: (mp.log1p(x) - x) / x**2,
        lambda x: x**2 / mp.log1p(x),
        (-0.293, 0.4143),
        7,
    )
    yield Fit(
        "pow",
        "2 (atanh(s) - s) / (s^3 log(2)), x = s^2",
        of_root(lambda s: 2 * (mp.atanh(s) - s) / (s**3 * mp.ln2)),
        lambda x: x * mp.ln2 / 2,
        (0, 0.02944),
        2,
    )


def double_fits() -> Iterator[Fit]:
    """The fits of double alone."""
    yield odd("atanh", mp.atanh, 0.1716, 6)
    yield Fit(
        "pow",
        "2 (atanh(s) - s - s^3 / 3) / (s^5 log(2)), x = s^2",
        of_root(lambda s: 2 * (mp.atanh(s) - s - s**3 / 3) / (s**5 * mp.ln2)),
        lambda x: x * x * mp.ln2 / 2,
        (0, 0.02944),
        6,
    )
    yield Fit(
        "lgamma",
        "lgamma(1 + x) / (x (x - 1))",
        lambda x: mp.loggamma(1 + x) / (x * (x - 1)),
        lambda _: 2,
        (0, 2),
        7,
        7,
        crowding=1.7,
    )
    yield Fit(
        "stirling",
        "r (lgamma(r) - (r - 1/2) log(r) + r - log(2 pi) / 2), x = 1 / r^2",
        of_root(lambda t: stirling_remainder(1 / t) / t),
        mp.sqrt,
        (0, 1 / 9),
        4,
        4,
        crowding=2,
    )


def horner(real: Format, name: str, coefficients: Sequence[mpf]) -> str:
    """An OpenCL C function that evaluates a polynomial."""
    first, *rest = (real.literal(coefficient) for coefficient in reversed(coefficients))
    steps = "".join(f"    p = __oxcl_mad(p, x, {literal});\n" for literal in rest)
    head = f"static {real.name} {name}({real.name} x) {{\n    {real.name} p = {first};\n"
    return f"{head}{steps}    return p;\n}}\n"


def approximation(real: Format, fit: Fit) -> str:
    """The OpenCL C functions of one fit, under a comment that gives its error."""
    low, high = fit.interval
    points = grid(low, high, fit.crowding)
    samples = [Sample(x, fit.function(x), abs(fit.weight(x))) for x in points]
    exact = minimax(samples, fit.degree, fit.denominator_degree)
    ratio = Ratio(*([real.round(c) for c in part] for part in (exact.numerator, exact.denominator)))
    error = mp.log(max(abs(ratio.error(sample)) for sample in samples), 2)
    comment = f"// {fit.meaning} on [{low:.4g}, {high:.4g}]; error 2^{float(error):.1f}\n"
    if not fit.denominator_degree:
        return comment + horner(real, f"{fit.name}_polynomial", ratio.numerator)
    numerator = horner(real, f"{fit.name}_numerator", ratio.numerator)
    return comment + numerator + horner(real, f"{fit.name}_denominator", ratio.denominator)


def two_over_pi(real: Format) -> str:
    """The bits of 2/pi as far as the largest argument needs them."""
    count = (real.max_exponent - real.precision) // real.width + 5
    with mp.workprec(count * real.width):
        bits = int(mp.ldexp(2 / mp.pi, (count - 1) * real.width))
    words = [(bits >> (real.width * i)) % 2**real.width for i in reversed(range(count))]
    word_type, suffix = ("uint", "u") if real is FLOAT else ("ulong", "ul")
    body = ", ".join(f"0x{word:0{real.width // 4}x}{suffix}" for word in words)
    return (
        "// 2/pi in fixed point; the first word is its integer part.\n"
        f"static constant {word_type} two_over_pi_{real.name}[{count}] = {{\n"
        f"{fill(body, 100, initial_indent='    ', subsequent_indent='    ')}\n}};\n"
    )


def split_constant(name: str, value: mpf, parts: Sequence[str], *, short: bool = False) -> str:
    """Macros whose sum is `value`. A short first part times any exponent is exact."""
    text = ""
    rest = {FLOAT: value, DOUBLE: value}
    for part in parts:
        literals = []
        for real in (FLOAT, DOUBLE):
            spare_bits = real.width - real.precision if short and part == parts[0] else 0
            piece = real.round(rest[real], spare_bits)
            rest[real] -= piece
            literals.append(real.literal(piece))
        text += f"#define {name}_{part} PER_TYPE({', '.join(literals)})\n"
    return text


def constants() -> Iterator[str]:
    """The constants that need more bits than one number has."""
    two = ("HIGH", "LOW")
    yield split_constant("LN2", +mp.ln2, two, short=True)
    yield split_constant("LOG10_OF_2", mp.log10(2), two, short=True)
    yield split_constant("LOG2E", 1 / mp.ln2, two)
    yield split_constant("TWO_THIRDS_LOG2E", 2 / (3 * mp.ln2), two)
    yield split_constant("HALF_PI", mp.pi / 2, ("HIGH", "MIDDLE", "LOW"))


def main() -> None:
    """Writes the three headers."""
    mp.prec = 320
    (OUTPUT / "constants.h").write_text("\n".join([BANNER, *constants()]))
    for real, own_fits in ((FLOAT, float_fits()), (DOUBLE, double_fits())):
        functions = [approximation(real, fit) for fit in (*common_fits(real), *own_fits)]
        (OUTPUT / f"{real.name}.h").write_text("\n".join([BANNER, two_over_pi(real), *functions]))


if __name__ == "__main__":
    main()
