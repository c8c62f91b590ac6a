from .history import plot_history as plot_history
from .history import plot_measures as plot_measures
from .movie import save_movie as save_movie
from .network import plot_network as plot_network
from .opinions import plot_opinions as plot_opinions
from .style import new_figure as new_figure
from .sweeps import plot_sweep as plot_sweep
