"""What one submission may use."""

from pydantic import BaseModel, ConfigDict, Field


class Limits(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    # Processor time, plus time asleep, for one call or one statement. Waiting for a busy machine is free.
    seconds: float = Field(default=5, gt=0, le=600)
    # On top of the libraries that are already loaded.
    memory_mb: int = Field(default=1024, ge=128)
    disk_mb: int = Field(default=64, ge=1)
