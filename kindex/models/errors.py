"""How a call to a model fails."""

from vault.errors import KinError


class CapReached(KinError):
    """The call was not made, because it could have cost more than a cap leaves."""


class CallFailed(KinError):
    def __init__(
        self, cause: str, hint: str = "", *, is_passing: bool = False, may_be_billed: bool = False, wait: float = 0
    ) -> None:
        super().__init__(cause, hint)
        # Whether another try may succeed, and how many seconds the service asked us to wait before it.
        self.is_passing = is_passing
        self.wait = wait
        self.may_be_billed = may_be_billed
