"""Keeps released module paths, names and keyword arguments working after they have changed.

Users' programs, and the `tasks/` and `flows/` of their projects, import them. Obverse's own code
uses the current ones.
"""

import inspect
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import NamedTuple, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Moved(NamedTuple):
    """The modules that now hold a released module's contents, and the names that have changed."""

    modules: list[str]
    renamed: dict[str, str]


def _now(*modules: str, **renamed: str) -> Moved:
    return Moved([f"obverse.{module}" for module in modules], renamed)


# By released path, without the leading `obverse.`. An entry with no module is a package.
MOVED = {
    "augment": _now(),
    "augment.candidates": _now("research.dca.paradigms.candidates"),
    "augment.causal": _now("research.baselines.agc"),
    "augment.contextual": _now("research.baselines.conda"),
    "augment.paradigms": _now("research.dca.paradigms.lexicon"),
    "augment.rules": _now("research.baselines.rules"),
    "augment.substitution": _now("research.dca.paradigms.substitution"),
    "augment.translation": _now("research.baselines.translation"),
    "augment.word_weights": _now("research.baselines.word_weights"),
    "augment.wordnet": _now("research.dca.paradigms.wordnet"),
    "cli.editing": _now("cli.drafting", "cli.auditing"),
    "cli.models": _now("cli.training", "cli.options", "cli.predicting"),
    "data": _now(),
    "data.columns": _now("io.columns"),
    "data.corpora": _now("research.corpora.public"),
    "data.delimited": _now("io.delimited"),
    "data.examples": _now("io.examples"),
    "data.formats": _now("io.formats"),
    "data.labels": _now("io.labels"),
    "data.limits": _now("io.limits"),
    "data.names": _now("io.names", "io.header"),
    "data.pairs": _now("io.pairs"),
    "data.problems": _now("io.problems"),
    "data.sources": _now("research.corpora.sources"),
    "data.table": _now("io.table"),
    "data.vocabulary": _now("research.dca.vocabulary"),
    "data.words": _now("language.treebank"),
    "data.writing": _now("io.writing", Rows="TableRows"),
    "diffusion": _now(),
    "diffusion.adapter": _now("editing.masked.adapter"),
    "diffusion.denoiser": _now("research.dca.diffusion.denoiser"),
    "diffusion.drafts": _now("language.words", "language.sentences"),
    "diffusion.editor": _now("editing.masked.editor", Editor="MaskedEditor"),
    "diffusion.english": _now("language.english"),
    "diffusion.generator": _now("research.dca.diffusion.generator"),
    "diffusion.loss": _now("research.dca.diffusion.loss"),
    "diffusion.masked": _now("editing.masked.language_model"),
    "diffusion.masking": _now("editing.masked.masking"),
    "diffusion.replay": _now("research.dca.diffusion.cuda_graphs"),
    "diffusion.sampler": _now("research.dca.diffusion.sampler"),
    "diffusion.schedule": _now("research.dca.diffusion.schedule"),
    "diffusion.tuning": _now("editing.masked.tuning"),
    "diffusion.unmasking": _now("editing.masked.unmasking"),
    "dual": _now(),
    "dual.adversarial": _now("research.baselines.adversarial"),
    "dual.bert": _now("research.dca.predictors.bert"),
    "dual.dca": _now("research.dca.trainer", Workshop="DcaTrainer"),
    "dual.joint": _now("research.dca.joint"),
    "dual.lstm": _now("research.dca.predictors.lstm"),
    "dual.methods": _now("settings.dca_methods"),
    "dual.predictor": _now("research.dca.predictors.predictor"),
    "dual.rcda": _now("research.dca.rcda"),
    "dual.reward": _now("research.dca.reward"),
    "dual.rule": _now("research.dca.dual_rule"),
    "encoding.int16": _now("encoding.linear", "encoding.kernels"),
    "encoding.transformer": _now("encoding.padding_free", "encoding.cores"),
    "evaluation.geometry": _now("research.studies.offsets.geometry"),
    "evaluation.judges": _now("research.judges"),
    "evaluation.shortcuts": _now("audit.statistics"),
    "evaluation.text": _now("language.edits", "research.dca.quality"),
    "model.audit": _now("audit.words", "audit.columns"),
    "model.comparison": _now("model.trials", "model.verdict"),
    "model.critic": _now("editing.critic"),
    "model.drafting": _now("editing.pairs"),
    "model.editing": _now("editing.masked.loading", "editing.drafter"),
    "model.flipping": _now("workflow.flipping", Rows="RowsToEdit"),
    "model.streaming": _now("workflow.predicting"),
    "model.trainer": _now("model.session", Trainer="Session"),
    "offsets.choosing": _now("research.studies.offsets.clustering"),
    "offsets.rows": _now("offsets.loss", Rows="LogisticLoss", FusedRows="FusedLogisticLoss"),
    "operations": _now(),
    "operations.deployments": _now("pipeline.workers.deployments"),
    "operations.exchange": _now("pipeline.workers.exchange"),
    "operations.heartbeat": _now("pipeline.workers.heartbeat"),
    "operations.remote": _now("pipeline.workers.remote"),
    "operations.site": _now("pipeline.workers.config", Site="DeploymentConfig"),
    "operations.stages": _now("pipeline.workers.stages"),
    "report.dual": _now("report.dca"),
    "studies": _now(),
    "studies.augment": _now("research.studies.dca.augment"),
    "studies.auto_pairs": _now("research.studies.offsets.auto_pairs"),
    "studies.checkpoints": _now("research.studies.checkpoints"),
    "studies.classifier": _now("research.studies.offsets.classifier"),
    "studies.diffusion": _now("research.studies.dca.diffusion"),
    "studies.dual": _now("research.studies.dca.classifier"),
    "studies.editor_sentences": _now("research.studies.dca.editor_sentences"),
    "studies.embed": _now("research.studies.offsets.embed"),
    "studies.evaluate": _now("research.studies.evaluate"),
    "studies.fetch": _now("research.corpora.fetch"),
    "studies.files": _now("pipeline.files_study"),
    "studies.fingerprints": _now(
        "pipeline.fingerprints", "pipeline.preflight", write_fingerprints="preflight"
    ),
    "studies.flips": _now("research.studies.editing.flips"),
    "studies.gains": _now("research.studies.gains"),
    "studies.graph": _now("pipeline.graph"),
    "studies.held_out": _now("pipeline.champion_scores"),
    "studies.judge": _now("research.studies.dca.judge"),
    "studies.lexicon": _now("research.studies.dca.lexicon"),
    "studies.offsets": _now("research.studies.offsets.shifts"),
    "studies.predictors": _now("research.studies.dca.predictors"),
    "studies.project": _now("pipeline.project"),
    "studies.recipes": _now(
        "research.studies.offsets.methods", RECIPES="METHODS", Recipe="StudyMethod"
    ),
    "studies.record": _now("pipeline.record"),
    "studies.results": _now("pipeline.results"),
    "studies.runs": _now("research.studies.runs"),
    "studies.scenarios": _now("research.studies.offsets.scenarios", Rows="RowIndices"),
    "studies.sentences": _now("research.studies.dca.sentences"),
    "studies.stage": _now("pipeline.stage"),
    "studies.template": _now("pipeline.template"),
    "studies.training": _now("workflow.training"),
    "studies.tuning": _now("research.studies.editing.tuning", "research.studies.plain_model"),
    "studies.workspace": _now("pipeline.workspace"),
    "tracking": _now(),
    "tracking.bulk": _now("pipeline.tracking.bulk"),
    "tracking.champion": _now("pipeline.tracking.champion"),
    "tracking.environment": _now("pipeline.tracking.environment"),
    "tracking.registry": _now("pipeline.tracking.registry"),
    "tracking.runs": _now("pipeline.tracking.runs"),
    "tracking.served": _now("pipeline.tracking.served"),
    "tracking.servers": _now("pipeline.tracking.servers"),
    "tracking.store": _now("pipeline.tracking.store"),
}


def moved(module: str) -> Moved | None:
    """Where the module with this full name went, or None if it has not moved."""
    package, _, path = module.partition(".")
    return MOVED.get(path) if package == "obverse" else None


class ReleasedPaths(MetaPathFinder, Loader):
    """The import hook that serves the paths in `MOVED`. Importing `obverse` installs it."""

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        entry = moved(fullname)
        if entry is None:
            return None
        return ModuleSpec(fullname, self, loader_state=entry, is_package=not entry.modules)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        entry: Moved = module.__spec__.loader_state
        current = list(map(import_module, entry.modules))
        if len(current) == 1 and not entry.renamed:
            sys.modules[module.__name__] = current[0]
            return
        names = {
            name: value
            for part in reversed(current)
            for name, value in vars(part).items()
            if not name.startswith("__")
        }
        vars(module).update(names, **{old: names[new] for old, new in entry.renamed.items()})


def renamed_arguments(
    **current: str,
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Let a function also take its released keywords, given here as `released="current"`."""

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        @wraps(function)
        def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            for old in current.keys() & kwargs.keys():
                if current[old] in kwargs:
                    raise TypeError(f"{old!r} is another name for {current[old]!r}. Give one.")
                kwargs[current[old]] = kwargs.pop(old)
            return function(*args, **kwargs)

        signature = inspect.signature(function)
        own = signature.parameters
        kind = inspect.Parameter.KEYWORD_ONLY
        released = [own[new].replace(name=old, kind=kind) for old, new in current.items()]
        vars(call)["__signature__"] = signature.replace(parameters=[*own.values(), *released])
        return call

    return decorate
