from collections.abc import Sequence
from datetime import datetime

from django.db import transaction

from hrassistant.directory.models import Employee
from memory.models import Bucket, Exchange

RECALLED_EXCHANGES = 6


@transaction.atomic
def open_bucket(employee: Employee, key: str, *, root_ts: str = "") -> Bucket:
    """A thread's bucket starts with a copy of the exchange at `root_ts`, and with nothing else."""
    bucket, created = Bucket.objects.get_or_create(tenant_id=employee.tenant_id, employee=employee, key=key)
    if created and root_ts:
        root = Exchange.objects.filter(bucket__employee=employee, message_ts=root_ts).first()
        if root:
            root.pk, root.bucket = None, bucket
            root.save(force_insert=True)
    return bucket


def latest_bucket(employee: Employee, key_prefix: str) -> Bucket | None:
    exchanges = Exchange.objects.filter(bucket__employee=employee, bucket__key__startswith=key_prefix)
    latest = exchanges.select_related("bucket").last()
    return latest.bucket if latest else None


def recall(bucket: Bucket, region_path: str) -> list[Exchange]:
    newest_first = bucket.exchanges.filter(region_path=region_path).reverse()
    return list(newest_first[:RECALLED_EXCHANGES])[::-1]


@transaction.atomic
def remember(
    bucket: Bucket,
    *,
    asked_at: datetime,
    message_ts: str,
    region_path: str,
    question: str,
    answer: str,
    source_ids: Sequence[int],
    attachments: Sequence[object] = (),
    viewpoints: Sequence[object] = (),
) -> None:
    """A message from before the bucket's last reset is left out, however late it finishes."""
    reset_at = Bucket.objects.select_for_update().get(pk=bucket.pk).reset_at
    if reset_at is None or asked_at > reset_at:
        Exchange.objects.create(
            tenant_id=bucket.tenant_id,
            bucket=bucket,
            asked_at=asked_at,
            message_ts=message_ts,
            region_path=region_path,
            question=question,
            answer=answer,
            source_ids=list(source_ids),
            viewpoints=list(viewpoints),
            attachments=list(attachments),
        )


@transaction.atomic
def reset(bucket: Bucket, at: datetime) -> None:
    """Forget what was asked up to `at`. A reset that Slack delivers late leaves newer exchanges alone."""
    locked = Bucket.objects.select_for_update().get(pk=bucket.pk)
    locked.reset_at = max(at, locked.reset_at or at)
    locked.save(update_fields=["reset_at"])
    locked.exchanges.filter(asked_at__lte=at).delete()
