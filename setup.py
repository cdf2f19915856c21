"""What both obverse and obverse-core hold: the package, optional C kernels and the template."""

import runpy
import shutil
from pathlib import Path

from setuptools import Extension, find_packages, setup
from setuptools.command.build_py import build_py


class BuildWithTemplate(build_py):
    """Copies the pipeline's files into the package, for `obverse init`."""

    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            template = Path(self.build_lib, "obverse", "template")
            shutil.rmtree(template, ignore_errors=True)
            runpy.run_path("obverse/pipeline/template.py")["copy_template"](Path(), template)


DATA = ["*.c", "*.css", "*.csv", "*.h", "*.html", "*.md", "*.svg", "*.toml", "*.tsv", "*.txt"]

setup(
    packages=find_packages(include=["obverse*"]),
    package_data={"": DATA, "obverse": ["py.typed"], "obverse.review": ["static/*"]},
    cmdclass={"build_py": BuildWithTemplate},
    # Without a compiler, or on another processor, encoders run in float32.
    ext_modules=[
        Extension(
            "obverse.encoding.fast._kernels",
            ["obverse/encoding/fast/_avx2.c", "obverse/encoding/fast/_avx512.c"],
            depends=[str(header) for header in Path("obverse/encoding/fast").glob("*.h")],
            extra_compile_args=["-O3"],
            libraries=["m"],
            optional=True,
            py_limited_api=True,
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
