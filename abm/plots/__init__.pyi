from .movie import save_movie as save_movie
from .network_picture import plot_network as plot_network
from .opinions import plot_opinions as plot_opinions
from .style import new_figure as new_figure
from .sweeps import plot_sweep as plot_sweep
from .time_series import plot_history as plot_history
from .time_series import plot_measures as plot_measures
