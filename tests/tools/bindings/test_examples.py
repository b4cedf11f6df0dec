"""The examples of docs/libraries.md, built against an installation, and what the libraries ask of their users."""

import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from installed import BUILD, PROGRAMS, blocks, exported_symbols, needed_libraries, run
from support import ORDERS, ROOT, redoflow, write

SYSTEM = {"libc", "libm", "libgcc_s", "libstdc++", "ld-linux-x86-64", "ld-linux-aarch64"}
PIPELINE_PACKAGES = ["simdjson", "TBB", "ZLIB", "LibArchive", "PkgConfig"]
CONFIGURE = ["cmake", "-B", "build", "-G", "Ninja"]


def hiding(packages):
    return [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in packages]


def write_example(heading):
    example = blocks("libraries.md", heading)
    for opening, text in example.items():
        if " " in opening:
            write(opening.split()[1], text)
    for name in ("columns.csv", "redo.csv"):
        shutil.copy(ORDERS / name, name)
    return example


def check_example(example, prefix):
    assert run("bash", "-ec", example["sh"], prefix=prefix) == example["text"]


@pytest.mark.parametrize("heading", ["The C++ pipeline", "C", "Java"])
def test_example(heading, prefix):
    check_example(write_example(heading), prefix)


def test_the_first_example_needs_none_of_the_pipelines_libraries(prefix):
    example = write_example("C++")
    assert len(example["cpp first.cpp"].splitlines()) <= 10
    run(*CONFIGURE, f"-DCMAKE_PREFIX_PATH={prefix}", *hiding(PIPELINE_PACKAGES))
    check_example(example, prefix)
    assert needed_libraries("build/first") - SYSTEM <= {"libcctz", "libfmt", "libhwy", "libicui18n", "libicuuc"}


def test_a_missing_library_is_named(prefix):
    write_example("The C++ pipeline")
    done = subprocess.run([*CONFIGURE, f"-DCMAKE_PREFIX_PATH={prefix}", *hiding(["TBB"])], capture_output=True)
    assert done.returncode != 0
    assert b"redoflow::pipeline needs what was not found: TBB" in done.stderr


def test_a_project_in_c_alone_finds_the_library(prefix):
    example = write_example("C")
    project = """cmake_minimum_required(VERSION 3.25)
        project(first C)
        find_package(redoflow REQUIRED)
        add_executable(first first.c)
        target_link_libraries(first redoflow::c)"""
    write("CMakeLists.txt", project)
    run(*CONFIGURE, f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_C_FLAGS=-std=c99 -Wall -Wextra -Wpedantic -Werror")
    run("cmake", "--build", "build")
    assert run("build/first") == example["text"]


def test_no_installed_file_refers_to_the_checkout(prefix):
    files = [*prefix.glob("lib*/cmake/redoflow/*"), *prefix.glob("lib*/pkgconfig/*")]
    texts = [path.read_text() for path in files]
    texts += [run("objdump", "-p", path) for path in (prefix / "bin/redoflow", *prefix.glob("lib*/*.so"))]
    assert len(texts) > 8
    assert [text for text in texts if str(ROOT) in text or str(BUILD) in text] == []


def test_the_c_library_exports_its_header_and_nothing_else(prefix):
    declared = set(re.findall(r"\b(redoflow_\w+)\(", (prefix / "include/redoflow/redoflow.h").read_text()))
    (library,) = prefix.glob("lib*/libredoflow.so.0")
    assert "redoflow_parse" in declared
    assert exported_symbols(library) == declared
    assert not needed_libraries(library) & {"libtbb", "libmimalloc"}


def test_the_jar_carries_all_but_the_systems_libraries(jar):
    zipfile.ZipFile(jar).extractall()
    (folder,) = Path("redoflow").glob("linux-*")
    own, *carried = (folder / "files").read_text().split()
    needed = set().union(*(needed_libraries(folder / name) for name in (own, *carried)))
    assert needed - SYSTEM - {"libz"} == {name.split(".so")[0] for name in carried}
    assert all(Path(f"META-INF/licenses/{name}.txt").stat().st_size for name in carried)
    assert {name.rsplit("_", 1)[0] for name in exported_symbols(folder / own)} == {"Java_redoflow_NativeParser"}
    version = redoflow("--version").output.decode().split()[1]
    assert f"Implementation-Version: {version}\n" in Path("META-INF/MANIFEST.MF").read_text()


def test_java_gives_ordinary_errors_and_survives_misuse(jar):
    run("javac", "-d", ".", "-cp", jar, PROGRAMS / "Misuse.java")
    Path("unpack").mkdir()
    output = run("java", "-Xcheck:jni", "-cp", f"{jar}:.", "Misuse", Path("unpack").absolute())
    assert output == "done\n"  # JNI's checks would print their warnings here.
    assert list(Path("unpack").iterdir()) == []
