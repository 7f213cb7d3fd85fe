"""Bad input gets one message and status 1, wrong usage gets status 2, and neither leaves a file behind."""
import os
import struct
from pathlib import Path

from harness import inlay
from harness.checks import expect_equal, expect_one_message
from harness.commands import file_size_limit, run
from harness.inlay import PROFILE
from harness.places import INLAY
from harness.programs import build
from harness.runner import each

GOOD = Path("/bin/true")


def files():
    return {str(path): hash(path.read_bytes()) for path in Path().rglob("*") if path.is_file()}


def expect_refusal(*arguments, about, status=1, **options):
    before = files()
    result = run(INLAY, *arguments, **options)
    expect_equal("ending and stdout", (result.ending, result.stdout), (f"exit {status}", b""))
    expect_one_message(result, about)
    expect_equal("files", files(), before)


def with_field(offset, layout, value):
    def change(data):
        data = bytearray(data)
        struct.pack_into(layout, data, offset, value)
        return data
    return change


# Offsets are those of the ELF header's fields, and of the third program header, which is the first PT_LOAD.
FIRST_LOAD = 64 + 2 * 56
BAD_PROGRAMS = {
    "empty": lambda data: b"",
    "script": lambda data: b"#!/bin/sh\necho hello\n",
    "cut_in_the_header": lambda data: data[:40],
    "cut_in_the_program_headers": lambda data: data[:200],
    "cut_in_the_code": lambda data: data[:len(data) // 3],
    "unknown_class": with_field(4, "B", 9),
    "big_endian": with_field(5, "B", 2),
    "object_file": with_field(16, "<H", 1),
    "core_file": with_field(16, "<H", 4),
    "for_sparc": with_field(18, "<H", 43),
    "program_headers_past_the_end": with_field(32, "<Q", 1 << 40),
    "too_many_program_headers": with_field(56, "<H", 0xfff0),
    "segment_past_the_end": with_field(FIRST_LOAD + 8, "<Q", 1 << 40),
    "segment_size_overflows": with_field(FIRST_LOAD + 32, "<Q", (1 << 64) - 1),
}


@each(BAD_PROGRAMS)
def test_program(damage):
    Path("bad").write_bytes(damage(GOOD.read_bytes()))
    expect_refusal("rewrite", "bad", "-o", "out", about="bad")


@each(["rewrite", "report"])
def test_missing_file(command):
    expect_refusal(command, "absent", "-o", "out", about="absent")


@each(["rewrite", "report"])
def test_folder(command):
    os.mkdir("folder")
    expect_refusal(command, "folder", "-o", "out", about="folder")


def test_already_instrumented():
    inlay.rewrite(GOOD, output="once")
    expect_refusal("rewrite", "once", "-o", "twice", about="once")


def test_failure_keeps_an_older_output():
    Path("bad").write_text("not a program")
    Path("out").write_text("older")
    expect_refusal("rewrite", "bad", "-o", "out", about="bad")


@each({"missing_folder": ("absent/out", {}), "under_a_file": ("file/out", {}),
       "no_room": ("out", file_size_limit(8192))})
def test_unwritable_output(output, options):
    Path("file").touch()
    expect_refusal("rewrite", GOOD, "-o", output, about=output.split("/")[0], **options)


@each(["program", "./program", "link"])
def test_output_is_the_input(output):
    Path("program").write_bytes(GOOD.read_bytes())
    Path("link").symlink_to("program")
    expect_refusal("rewrite", "program", "-o", output, about=Path(output).name)


# Offsets are those of abi/profile.h: the header page, and then the first chunk.
FIRST_CHUNK = 4096
BAD_PROFILES = {
    "empty": lambda data: b"",
    "a_program": lambda data: GOOD.read_bytes(),
    "cut_in_the_header": lambda data: data[:20],
    "cut_in_a_chunk": lambda data: data[:FIRST_CHUNK + 100],
    "wrong_magic": with_field(0, "B", 0),
    "future_version": with_field(8, "<I", 1000),
    "chunk_of_no_size": with_field(FIRST_CHUNK + 8, "<Q", 0),
    "chunk_past_the_end": with_field(FIRST_CHUNK + 8, "<Q", 1 << 40),
    "chunks_overwritten": lambda data: data[:FIRST_CHUNK + 64].ljust(len(data), b"\xa5"),
}


@each(BAD_PROFILES)
def test_profile(damage):
    inlay.observe(build("endings"))
    Path("bad.prof").write_bytes(damage(Path(PROFILE).read_bytes()))
    expect_refusal("report", "bad.prof", "-o", "out", about="bad.prof")


def test_unwritable_report():
    inlay.observe(build("endings"))
    expect_refusal("report", PROFILE, "-o", "absent/out", about="absent")


# The words, and what the message must mention.
WRONG_USAGE = {
    "unknown_command": ("frobnicate", "frobnicate"),
    "rewrite_no_input": ("rewrite -o out", "rewrite --help"),
    "rewrite_no_output": (f"rewrite {GOOD}", "-o"),
    "rewrite_no_value": (f"rewrite {GOOD} -o", "-o"),
    "rewrite_unknown_option": (f"rewrite --frobnicate {GOOD} -o out", "--frobnicate"),
    "rewrite_unknown_tool": (f"rewrite -t frobnicate {GOOD} -o out", "frobnicate"),
    "report_no_input": ("report", "report --help"),
    "report_unknown_view": (f"report {PROFILE} --by frobnicate", "frobnicate"),
    "report_unknown_format": (f"report {PROFILE} --format frobnicate", "frobnicate"),
}


@each(WRONG_USAGE)
def test_usage(words, about):
    expect_refusal(*words.split(), about=about, status=2)
