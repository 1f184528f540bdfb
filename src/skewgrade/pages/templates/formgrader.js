// Formgrader clips a mark that is out of range, reads 1,5 as 15, says nothing when a save fails,
// and shows neither the mark scheme nor the late penalty.
(function () {
  function banner(id, kind, text) {
    $("#" + id).remove();
    if (text) {
      $("<div role='alert'>").attr("id", id).addClass("alert alert-" + kind).text(text)
        .appendTo("#skewgrade-banners");
    }
  }

  // A number, null for an empty box, or NaN.
  function read(box, most) {
    var text = box.val().normalize("NFKC").trim().replace(",", ".");
    var value = /^\+?(\d+\.?\d*|\.\d+)$/.test(text) && Number(text) <= most ? Number(text) : NaN;
    return text === "" ? null : value;
  }

  GradeUI.prototype.save = function () {
    var most = this.model.get("max_score");
    var score = read(this.$score, most), extra = read(this.$extra_credit, Infinity);
    var fault = Number.isNaN(score)
      ? "“" + this.$score.val() + "” is not a mark from 0 to " + most
      : Number.isNaN(extra) && "“" + this.$extra_credit.val() + "” is not a number of points";
    banner("refused-" + this.model.id, "danger",
      fault && "Not saved for " + this.model.get("name") + ": " + fault + ".");
    if (fault) {
      $(document).off("finished_saving"); // Or the next save would leave the page.
      this.animateInvalidValue(Number.isNaN(score) ? this.$score : this.$extra_credit);
    } else {
      this.model.save({manual_score: score, extra_credit: extra});
      this.render();
    }
  };

  function showSchemes(schemes) {
    $(".skewgrade-scheme").remove();
    $.each(schemes || {}, function (name, parts) {
      var box = $("<details open class='skewgrade-scheme alert alert-info rendered_html'>")
        .append("<summary><b>Mark scheme and model answer</b></summary>", parts.join("<hr>"));
      $(document.getElementById(name)).closest(".panel").after(box);
    });
  }

  function showReview(isFlagged) {
    var heading = $(".rendered_html .alert-warning > strong").first();
    if (heading.text().startsWith("Status: review")) {
      heading.text(isFlagged ? "Status: review" : "Status: reviewed and accepted");
    }
    banner("review", "warning", isFlagged && "This work is under review, so its mark is held back. ");
    $("<button class='btn btn-default btn-sm'>Accept these marks</button>").appendTo("#review")
      .on("click", function () { formgrader.flag(); });
  }

  function showState() {
    var path = [student_id, assignment_id].map(encodeURIComponent).join("/");
    var notebooks = new Backbone.Collection();
    notebooks.fetch({url: base_url + "/api/student_notebook_submissions/" + path}).done(function () {
      var row = notebooks.get(submission_id).attributes;
      showSchemes(row.schemes);
      showReview(row.flagged);
      var shown = function (points) { return roundToPrecision(points, 2); };
      banner("late", "warning", row.late_penalty && "Late: the marks add up to " +
        shown(row.score + row.late_penalty) + ". Less a penalty of " + shown(row.late_penalty) +
        ", the score is " + shown(row.score) + ".");
    });
  }

  $(document).ajaxError(function (event, reply, request) {
    if (request.type === "PUT") {
      banner("unsaved", "danger", reply.status === 404
        ? "Not saved: this answer has changed since you opened the page. Reload to read the new one."
        : "Not saved: the server did not take it. Keep a copy of what you typed, and reload.");
    }
  });
  $(document).ajaxSend(function (event, reply, request) {
    banner("refused-" + request.url.split("/").pop().replace(/\W/g, ""));
  });
  $(document).ajaxSuccess(function (event, reply, request) {
    if (request.url.endsWith("/flag") || request.type === "PUT" && request.url.includes("/api/grade/")) {
      showState();
    }
  });
  $(function () {
    $("<div id='skewgrade-banners'>").appendTo("body");
    // These would open a student's notebook in a kernel that nothing confines.
    $("li.live-notebook a").removeAttr("href data-link title data-original-title").off("click");
    $("input.score, input.extra-credit").attr({type: "text", inputmode: "decimal"});
    showState();
  });
})();
