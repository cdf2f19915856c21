"""Train one study's critic, and fine-tune the editor."""

from obverse.pipeline.stage import DATA, stage
from obverse.research.settings.editing import EditingStudy
from obverse.research.studies.editing.tuning import tune_editor

with stage() as (settings, name):
    study = settings.read(EditingStudy, f"studies.editing.{name}")
    corpus = DATA / "corpora" / f"{study.corpus}.parquet"
    tune_editor(study.editor, corpus, DATA / "editors" / name, settings.device, settings.precision)
