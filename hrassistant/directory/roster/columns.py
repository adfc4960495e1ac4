"""The names that HR systems give to the roster's columns, and to the values in them."""

import re
import unicodedata
from dataclasses import dataclass, field
from enum import StrEnum


class Column(StrEnum):
    SLACK_USER_ID = "slack_user_id"
    EMAIL = "email"
    NAME = "name"
    FIRST_NAME = "first_name"
    LAST_NAME = "last_name"
    TENANT = "tenant"
    REGION = "region"
    GROUPS = "groups"
    ACTIVE = "active"
    HAS_LEFT = "has_left"
    TERMINATION_DATE = "termination_date"
    HIRE_DATE = "hire_date"
    TITLE = "title"
    DEPARTMENT = "department"
    EMPLOYEE_NUMBER = "employee_number"
    MANAGER = "manager"
    BALANCE = "balance"
    BALANCES_AS_OF = "balances_as_of"


@dataclass
class Mapping:
    """What a person has said that a file's words mean. It outranks the lists below."""

    columns: dict[str, str] = field(default_factory=dict)  # By folded heading: a `Column`, or UNUSED.
    statuses: dict[str, bool] = field(default_factory=dict)  # By folded value: whether the person is active.
    locations: dict[tuple[str, str], str] = field(default_factory=dict)  # By tenant and location: a region's path.
    date_order: str = ""  # For a file whose own dates leave it open.

    def __or__(self, newer: "Mapping") -> "Mapping":
        return Mapping(
            self.columns | newer.columns,
            self.statuses | newer.statuses,
            self.locations | newer.locations,
            newer.date_order or self.date_order,
        )


UNUSED = "unused"
STATUS_COLUMNS = (Column.ACTIVE, Column.HAS_LEFT, Column.TERMINATION_DATE)
# Best first: a file with both "region" and "location" is read by "region".
HEADINGS = {
    Column.SLACK_USER_ID: "slackuserid slackmemberid slackid slack用户id slack成员id slack账号 slack",
    Column.EMAIL: "workemail primaryworkemail emailprimarywork emailwork workemailaddress companyemail businessemail "
    "工作邮箱 公司邮箱 企业邮箱 email emailaddress mail 邮箱 电子邮箱 电子邮件 邮箱地址 邮件 郵箱 電子郵件",
    Column.NAME: "name fullname employeename displayname 姓名 员工姓名 員工姓名 名字 legalname fulllegalname "
    "legalfullname workername firstnamelastname lastnamefirstname worker 法定姓名 成员姓名 人员姓名",
    Column.FIRST_NAME: "firstname givenname 名 legalfirstname legalnamefirstname firstnamelegal preferredfirstname "
    "preferrednamefirstname",
    Column.LAST_NAME: "lastname familyname surname 姓 legallastname legalnamelastname lastnamelegal preferredlastname "
    "preferrednamelastname",
    Column.TENANT: "tenant 租户 company legalentity entity 公司 所属公司 公司名称 法人实体",
    Column.REGION: "region 地区 区域 地區 worklocation location 工作地区 工作地点 工作地 工作城市 办公地点 办公城市 "
    "officelocation locationname primarylocation city 城市",
    Column.GROUPS: "groups group employeegroups 分组 员工分组 员工组 群组 用户组",
    Column.ACTIVE: "active isactive activestatus currentlyactive 是否在职 在职 employmentstatus employeestatus "
    "workerstatus 在职状态 员工状态 人员状态 雇佣状态 任职状态 在職狀態 員工狀態 账号状态 帐号状态 status 状态",
    Column.HAS_LEFT: "hasleft terminated isterminated inactive 是否离职 已离职",
    Column.TERMINATION_DATE: "terminationdate dateoftermination termdate lastdayofwork lastworkingday lastdayworked "
    "separationdate leavingdate exitdate employmentenddate 离职日期 离职时间 最后工作日 離職日期",
    Column.HIRE_DATE: "hiredate dateofhire datehired 入职日期 入职时间 入職日期 到職日 employmentstartdate joindate "
    "joiningdate dateofjoining startdate originalhiredate",
    Column.TITLE: "jobtitle businesstitle title positiontitle 职位 职位名称 职务 岗位 岗位名称 職位 職稱 position "
    "jobprofile",
    Column.DEPARTMENT: "department departmentname dept 主部门 部门 所属部门 部门名称 部門 supervisoryorganization",
    Column.EMPLOYEE_NUMBER: "employeenumber employeeno employeeid employee# staffnumber staffid workerid "
    "工号 员工工号 员工编号 工號 員工編號",
    Column.MANAGER: "manageremail managersemail managerworkemail supervisoremail managerslackid 直属上级邮箱 "
    "直属主管邮箱 上级邮箱 managerid manageremployeeid supervisorid 直属上级工号 直属主管工号 manager linemanager "
    "workersmanager supervisor reportsto reportingto managername supervisorname "
    "直属上级 直属主管 直属经理 直接上级 上级",
    Column.BALANCES_AS_OF: "balancesasof balanceasof balancedate 余额日期 余额截至 余额截至日期 余额截止日期",
}
RANKED = {word: (column, rank) for column, words in HEADINGS.items() for rank, word in enumerate(words.split())}
BALANCE_HEADING = re.compile(r"(?is)(?:balance|余额|餘額)\s*:(.*)")

YES_WORDS, NO_WORDS = "yes y true 1 是 ✓ ✔ √ ☑", "no n false 0 否 ✗ × ☐"
KINDS_OF_JOB = "fulltime parttime regular permanent temporary contractor intern 正式 实习 全职 兼职"
ACTIVE_WORDS = (
    "active employed current onleave leave leaveofabsence probation "
    f"在职 在職 试用 试用期 待离职 启用 正常 已激活 未激活 {KINDS_OF_JOB}"
)
LEAVER_WORDS = (
    "inactive terminated left resigned deactivated separated retired deceased 离职 離職 已离职 停用 禁用 退休"
)
NOT_STARTED_WORDS = "prehire preboarding pendinghire suspended 待入职 未入职 取消入职 已取消入职 放弃入职 已暂停 已冻结"
INACTIVE_WORDS = f"{NO_WORDS} {LEAVER_WORDS} {NOT_STARTED_WORDS}"
YES_OR_NO = dict.fromkeys(YES_WORDS.split(), True) | dict.fromkeys(NO_WORDS.split(), False)
ACTIVE_VALUES = YES_OR_NO | dict.fromkeys(ACTIVE_WORDS.split(), True) | dict.fromkeys(INACTIVE_WORDS.split(), False)
NOTHING = {"-", "--", "—", "–", "/", "n/a", "#n/a", "na", "null", "none", "nan", "\\n", "无"}


def folded(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def plain(cell: str) -> str:
    """Full-width letters, which a Chinese keyboard slips in, become ordinary ones."""
    text = " ".join(unicodedata.normalize("NFKC", cell).split())
    return "" if text.lower() in NOTHING - {"na"} else text  # NA is also North America.


def heading_key(heading: str) -> str:
    """A closing # is kept: it turns a name into a number."""
    return folded(heading) + "#" * heading.rstrip().endswith("#")


def recognise(heading: str) -> tuple[Column, int] | None:
    """The column and how good a name for it this is. Reads "E-mail *", "姓名（必填）" and "姓名 Name" too."""
    heading = re.sub(r"(?i)\((required|optional|必填|选填)\)", "", unicodedata.normalize("NFKC", heading)).strip()
    if BALANCE_HEADING.match(heading):
        return Column.BALANCE, 0
    if known := RANKED.get(heading_key(heading)) or RANKED.get(folded(heading)):
        return known
    english, chinese = folded(re.sub(r"[^\x00-\x7f]", "", heading)), folded(re.sub(r"[\x00-\x7f]", "", heading))
    if english in RANKED and chinese in RANKED and RANKED[english][0] is RANKED[chinese][0]:
        return RANKED[english]
    return None


def kind_of_leave(heading: str) -> str:
    """From `balance: NAME`, or from a heading such as 年假余额 that a person has mapped."""
    heading = plain(heading)
    if named := BALANCE_HEADING.match(heading):
        return named[1].strip()
    return re.sub(r"(?i)\(\s*(days|天)\s*\)|\bbalance\b|余额|剩余", "", heading).strip(" -:") or heading
