/* print.c: inlay_print. It is compiled without vector registers, so it takes a double apart as an integer. */
#include "runtime/probe/probe.h"

#include <stdarg.h>

enum { DEFAULT_PRECISION = 6, MOST_PRECISION = 18, LONGEST_NUMBER = 64 };

typedef struct {
    bool is_left, has_zeros, has_prefix, is_long;
    const char *plus;     /* the sign of a number that is not negative */
    unsigned halvings;    /* how many times 'h' is given */
    int width, precision; /* the second is negative if there is none */
} Conversion;

static void add_repeated(Text *out, char letter, int count)
{
    while (count-- > 0 && out->length < SMALLEST_PAGE)
        out->bytes[out->length++] = letter;
}

static void add_field(Text *out, const Conversion *how, const char *sign, const char *body, size_t size)
{
    int padding = how->width - (int)(text_length(sign) + size);
    add_repeated(out, ' ', how->is_left || how->has_zeros ? 0 : padding);
    for (; *sign; sign++)
        add_repeated(out, *sign, 1);
    add_repeated(out, '0', !how->is_left && how->has_zeros ? padding : 0);
    for (size_t i = 0; i < size; i++)
        add_repeated(out, body[i], 1);
    add_repeated(out, ' ', how->is_left ? padding : 0);
}

/* Writes at least `least` digits just before `end`, and gives the first. */
static char *put_digits(char *end, uint64_t number, unsigned base, uint64_t ten, int least)
{
    for (; number || least > 0; number /= base, least--)
        *--end = (char)(number % base < 10 ? '0' + number % base : ten + number % base - 10);
    return end;
}

static void add_integer(Text *out, const Conversion *how, char kind, uint64_t number)
{
    char digits[LONGEST_NUMBER], *end = digits + sizeof digits;
    bool is_signed = kind == 'd' || kind == 'i';
    if (!how->is_long && kind != 'p')
        number = is_signed ? (uint64_t)(int32_t)number : (uint32_t)number;
    if (how->halvings)
        number = how->halvings == 1 ? (is_signed ? (uint64_t)(int16_t)number : (uint16_t)number)
                                    : (is_signed ? (uint64_t)(int8_t)number : (uint8_t)number);
    bool is_negative = is_signed && (int64_t)number < 0;
    unsigned base = is_signed || kind == 'u' ? 10 : kind == 'o' ? 8 : 16;
    int least = how->precision < 0 ? 1 : how->precision < LONGEST_NUMBER ? how->precision : LONGEST_NUMBER;
    const char *first = put_digits(end, is_negative ? -number : number, base, kind == 'X' ? 'A' : 'a', least);
    add_field(out, how,
              is_negative                                                ? "-"
              : is_signed                                                ? how->plus
              : kind == 'p' || (how->has_prefix && base == 16 && number) ? (kind == 'X' ? "0X" : "0x")
                                                                         : "",
              first, (size_t)(end - first));
}

/* Magnitudes from 2 to the 63rd on are shown as "inf". */
static void add_double(Text *out, const Conversion *how, uint64_t bits)
{
    enum { FRACTION_BITS = 52, EXPONENTS = 0x7ff, BIAS = 1023, WIDEST = 63 };
    const char *sign = bits >> WIDEST ? "-" : how->plus;
    int exponent = (int)(bits >> FRACTION_BITS & EXPONENTS) - BIAS;
    uint64_t fraction = bits & ((UINT64_C(1) << FRACTION_BITS) - 1);
    if (exponent >= WIDEST) {
        add_field(out, how, sign, exponent > BIAS && fraction ? "nan" : "inf", sizeof "nan" - 1);
        return;
    }
    int precision = how->precision < 0                ? DEFAULT_PRECISION
                    : how->precision < MOST_PRECISION ? how->precision
                                                      : MOST_PRECISION;
    uint64_t significand = (fraction | UINT64_C(1) << FRACTION_BITS) << (WIDEST - FRACTION_BITS);
    uint64_t whole = exponent < 0 ? 0 : significand >> (WIDEST - exponent);
    uint64_t rest = exponent >= 0     ? significand << (exponent + 1)
                    : exponent >= -64 ? significand >> (-1 - exponent)
                                      : 0;
    uint64_t scale = 1, part = 0;
    for (int i = 0; i < precision; i++, scale *= 10, rest *= 10) /* `rest` is the 64 bits after the point */
        part = 10 * part + (((rest >> 32) * 10 + ((rest & UINT32_MAX) * 10 >> 32)) >> 32);
    part += rest >> WIDEST;
    char digits[LONGEST_NUMBER], *end = digits + sizeof digits,
                                 *first = put_digits(end, part % scale, 10, 0, precision);
    if (precision)
        *--first = '.';
    first = put_digits(first, whole + part / scale, 10, 0, 1);
    add_field(out, how, sign, first, (size_t)(end - first));
}

static int read_number(const char **format, va_list *arguments)
{
    if (**format == '*') {
        ++*format;
        return va_arg(*arguments, int);
    }
    int number = 0;
    for (; **format >= '0' && **format <= '9'; ++*format)
        number = number < SMALLEST_PAGE ? 10 * number + **format - '0' : number;
    return number;
}

static Conversion read_conversion(const char **format, va_list *arguments)
{
    Conversion how = {.plus = "", .precision = -1};
    for (;; ++*format) {
        if (**format == '-' || **format == '0' || **format == '#')
            *(**format == '-' ? &how.is_left : **format == '0' ? &how.has_zeros : &how.has_prefix) = true;
        else if (**format == '+' || **format == ' ')
            how.plus = **format == '+' || *how.plus == '+' ? "+" : " ";
        else
            break;
    }
    how.width = read_number(format, arguments);
    how.is_left |= how.width < 0;
    how.width = how.width < -PAGE ? PAGE : how.width < 0 ? -how.width : how.width;
    if (**format == '.') {
        ++*format;
        how.precision = read_number(format, arguments);
    }
    for (; **format == 'h'; ++*format)
        how.halvings++;
    for (; **format == 'l' || **format == 'z' || **format == 'j' || **format == 't'; ++*format)
        how.is_long |= sizeof(long) == sizeof(uint64_t) || **format == 'j' || (*format)[1] == 'l';
    return how;
}

static void add_text(Text *out, const Conversion *how, const char *text)
{
    size_t size = 0;
    for (text = text ? text : "(null)"; size != (size_t)how->precision && text[size];)
        size++;
    add_field(out, how, "", text, size);
}

void inlay_print(const char *format, ...)
{
    Doubles doubles;
    save_doubles(&doubles);
    Text out;
    out.length = 0;
    va_list arguments;
    va_start(arguments, format);
    for (; *format; format++) {
        if (*format != '%') {
            add_repeated(&out, *format, 1);
            continue;
        }
        format++;
        Conversion how = read_conversion(&format, &arguments);
        if (!*format)
            break;
        if (*format == '%')
            add_repeated(&out, '%', 1);
        else if (*format == 'c')
            add_field(&out, &how, "", &(char){(char)va_arg(arguments, int)}, 1);
        else if (*format == 's')
            add_text(&out, &how, va_arg(arguments, const char *));
        else if (*format == 'f' || *format == 'g' || *format == 'e')
            add_double(&out, &how, next_double(&doubles, &arguments));
        else if (how.is_long)
            // NOLINTNEXTLINE(bugprone-branch-clone): the other differs where a word has 32 bits
            add_integer(&out, &how, *format, va_arg(arguments, uint64_t));
        else
            add_integer(&out, &how, *format, va_arg(arguments, uintptr_t));
    }
    va_end(arguments);
    inlay_write_text(&out);
}
