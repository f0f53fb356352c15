from .detector import CausalNetworkDetector as CausalNetworkDetector
from .detector import NetworkDetector as NetworkDetector
from .inputs import pad_recordings as pad_recordings
from .loss import GrammarLoss as GrammarLoss
