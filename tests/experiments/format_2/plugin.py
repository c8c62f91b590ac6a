import abm


@abm.register_model
class RisingCostModel(abm.SilenceModel):
    def step(self):
        self.cost += 0.01
        super().step()
