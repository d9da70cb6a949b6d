"""The plots in docs/speed.md, each drawn from one section's rows."""

from matplotlib.figure import Figure


def plot_kernel(rows):
    figure = Figure(figsize=(8, 0.35 * len(rows) + 1.2), layout="constrained")
    axes, positions = figure.subplots(), range(len(rows))
    tagaura_ms, scipy_ms = _get_columns(rows, "Tagaura, ms", "scipy, ms")
    axes.hlines(positions, tagaura_ms, scipy_ms, color="0.8", zorder=0)
    axes.scatter(tagaura_ms, positions, label="Tagaura")
    axes.scatter(scipy_ms, positions, label="scipy", marker="s")
    axes.set_yticks(positions, [f"{row['Catalogue']}: {row['Model']}" for row in rows])
    axes.set(xscale="log", xlabel="Median milliseconds for the exact top 15")
    axes.invert_yaxis()
    axes.legend()
    return figure


def plot_load_test(rows):
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    axes = figure.subplots()
    user_counts, mean_ms, p99_ms = _get_columns(rows, "Users", "Mean, ms", "p99, ms")
    axes.plot(user_counts, mean_ms, marker="o", label="Mean")
    axes.plot(user_counts, p99_ms, marker="s", label="p99")
    axes.axhline(500, color="0.6", linestyle=":")
    axes.set(xlabel="Users", ylabel="Milliseconds", yscale="log")
    axes.legend()
    return figure


PLOTS = {"kernel": plot_kernel, "users": plot_load_test}


def _get_columns(rows, *names):
    return [[row[name] for row in rows] for name in names]
