from control_plane.directives import optimizing, trials
from control_plane.directives.lifecycle import TRIAL
from control_plane.work.kinds import Errand, Job

KINDS: dict[str, Job | Errand] = {
    optimizing.OPTIMIZE: Errand(optimizing.run, at_once=2),
    TRIAL: Errand(trials.check, at_once=2),
}
