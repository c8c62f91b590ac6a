class Experiment:
    def news(self):
        return {"running": False}

    def close(self):
        pass
